import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Does what its arguments name, in turn. With `serve`, it goes on with the lines of its input. */
public class Work {
    static final int SHARE = 128 << 20;
    static volatile Object sink;
    static Object[] held;
    static final Thread[] crew = new Thread[8];

    static void small() {
        for (int i = 0; i < SHARE / 128; i++) sink = new byte[128 - 16];
    }

    /** About as large as the tests' interval, where the simpler weights are most wrong. */
    static void medium() {
        for (int i = 0; i < SHARE / 32768; i++) sink = new byte[32768 - 16];
    }

    static void huge() {
        for (int i = 0; i < SHARE / (4 << 20); i++) sink = new byte[(4 << 20) - 16];
    }

    static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        else sink = new byte[1 << 20];
    }

    /** Holds 8 MiB in that many arrays. */
    static void keep(int count) {
        held = new Object[count];
        for (int i = 0; i < count; i++) held[i] = new long[((8 << 20) / count - 16) / 8];
    }

    /** No collection follows, so only a search for what is reachable can tell that these are not. */
    static void discard() {
        for (int i = 0; i < 8; i++) sink = new int[1 << 18];
        sink = null;
    }

    static void storm() throws InterruptedException {
        CountDownLatch busy = new CountDownLatch(3);
        for (int i = 0; i < 3; i++) {
            Thread thread = new Thread() {
                @Override
                public void run() {
                    for (int round = 0; ; round++) {
                        sink = new byte[1 << 16];
                        if (round == 100) busy.countDown();
                    }
                }
            };
            thread.setDaemon(true);
            thread.start();
        }
        busy.await();
        System.exit(7);
    }

    /** Starts threads that each allocate 4 MiB once they are interrupted. */
    static void hire() {
        for (int i = 0; i < crew.length; i++) {
            crew[i] = new Thread(() -> {
                while (!Thread.interrupted()) LockSupport.park();
                for (int round = 0; round < 4096; round++) sink = new byte[1024 - 16];
            });
            crew[i].start();
        }
    }

    static void dismiss() throws InterruptedException {
        for (Thread thread : crew) {
            thread.interrupt();
            thread.join();
        }
    }

    static long allocated() {
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long total = 0;
        for (long bytes : threads.getThreadAllocatedBytes(threads.getAllThreadIds())) total += bytes;
        return total;
    }

    static void run(String task) throws Exception {
        switch (task) {
            case "small": small(); break;
            case "medium": medium(); break;
            case "huge": huge(); break;
            case "deep": descend(1500); break;
            case "keep": keep(8); break;
            case "hoard": keep(1 << 17); break;
            case "release": held = null; break;
            case "discard": discard(); break;
            case "storm": storm(); break;
            case "hire": hire(); break;
            case "dismiss": dismiss(); break;
            case "odd": Definer.oddNames(); break;
            case "churn": Definer.churn(); break;
            case "total": System.out.print("allocated=" + allocated() + "\n"); break;
            case "serve":
                BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
                System.out.print("ready\n");
                for (String line; (line = in.readLine()) != null; ) run(line);
                break;
            default: throw new IllegalArgumentException(task);
        }
        System.out.print("did ".concat(task).concat("\n"));
    }

    public static void main(String[] args) throws Exception {
        for (String task : args) run(task);
    }
}
