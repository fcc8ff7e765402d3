import java.util.concurrent.locks.LockSupport;

/** `Busy ROUNDS` does a fixed amount of work, 50 frames deep. `Busy 0 SECONDS` has 2,000 threads wake once a second. */
public class Busy {
    static volatile long sink = 1;

    static long work(int depth) {
        if (depth > 0) return work(depth - 1) + 1;
        long x = sink | 1;
        for (int i = 0; i < 500_000; i++) x = (x ^ (x >>> 31)) * 0xBF58476D1CE4E5B9L;
        return x;
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = Integer.parseInt(args[0]); i > 0; i--) sink = work(50);
        if (args.length == 1) return;
        for (int i = 0; i < 2000; i++) {
            Thread thread = new Thread(() -> {
                while (true) LockSupport.parkNanos(1_000_000_000);
            });
            thread.setDaemon(true);
            thread.start();
        }
        Thread.sleep(1000 * Long.parseLong(args[1]));
    }
}
