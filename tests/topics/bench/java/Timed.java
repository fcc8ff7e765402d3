import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Calls a method that does next to nothing, yet must be timed because it calls another class.
 * Usage: Timed work|clock. Prints the CPU time of a call in the best of 30 rounds.
 */
public class Timed {
    static final int CALLS = 1_000_000;

    static class Other {
        static int step(int x) { return x * 31 + 7; }
    }

    static int work(int x) { return Other.step(x); }

    /** The least that any exact timing does. */
    static int clock(int x) {
        long start = System.nanoTime();
        int result = Other.step(x);
        return System.nanoTime() - start > 1L << 40 ? 0 : result;
    }

    static int round(boolean readsClock, int x) {
        for (int i = 0; i < CALLS; i++) {
            x = readsClock ? clock(x) : work(x);
        }
        return x;
    }

    public static void main(String[] args) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long best = Long.MAX_VALUE;
        int x = 1;
        for (int i = 0; i < 30; i++) {
            long start = threads.getCurrentThreadCpuTime();
            x = round(args[0].equals("clock"), x);
            best = Math.min(best, threads.getCurrentThreadCpuTime() - start);
        }
        System.out.print("checksum=" + (x & 0xffff) + " picos=" + best * 1000 / CALLS + "\n");
    }
}
