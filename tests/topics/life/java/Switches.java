import java.util.concurrent.Semaphore;

/** Has the agent switch MethodEntry on and off. The agent prints "seen" before each mark that it sees. */
public class Switches {
    public static void main(String[] args) throws Exception {
        mark("at first");
        play(false, "platform");
        if (Threads.HAS_VIRTUAL) {
            play(true, "virtual");
        }
    }

    static void play(boolean virtual, String kind) throws Exception {
        Signal.send("on");
        mark("main, on for all");
        Threads.start(virtual, kind, () -> mark(kind + ", on for all")).join();
        Signal.send("off");
        mark("main, off for all");
        Threads.start(virtual, kind, () -> mark(kind + ", off for all")).join();

        Semaphore go = new Semaphore(0);
        Semaphore done = new Semaphore(0);
        Thread chosen = Threads.start(virtual, kind, () -> {
            for (String step : new String[] {", on for it", ", off for it"}) {
                done.release();
                go.acquireUninterruptibly();
                mark(kind + step);
            }
            Signal.send("on", Thread.currentThread());
            Thread.yield();
            mark(kind + ", on by itself");
        });
        done.acquire();
        Signal.send("on", chosen);
        mark("main, off as another is chosen");
        Threads.start(virtual, kind, () -> mark(kind + ", off as another is chosen")).join();
        go.release();
        done.acquire();
        Signal.send("off", chosen);
        go.release();
        chosen.join();
    }

    static void mark(String step) {
        System.out.print(step.concat("\n"));
    }
}
