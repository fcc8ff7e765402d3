import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Thread number N has the agent count to 10 + N. Then the agent's state is misused, and the agent exits. */
public class Tallies {
    public static void main(String[] args) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            int count = 10 + i;
            threads.add(Threads.start(false, "platform" + i, () -> count(count)));
            if (Threads.HAS_VIRTUAL) {
                threads.add(Threads.start(true, "virtual" + i, () -> count(count)));
            }
        }
        threads.add(Threads.start(false, "armed", () -> {
            Signal.send("arm");
            count(1);
        }));
        for (Thread thread : threads) {
            thread.join();
        }
        // A virtual thread can be joined before the JVM reports its end, so the test says when to go on.
        System.in.read();
        Signal.send("nest");
        Signal.send("stranger");
        Signal.send("discard");
        count(1);
        Signal.send("exit");
    }

    static void count(int times) {
        for (int i = 0; i < times; i++) {
            Signal.send("count");
            LockSupport.parkNanos(100_000);
        }
    }
}
