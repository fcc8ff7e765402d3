import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.IntUnaryOperator;

/**
 * Calls methods that do next to nothing. Usage: Hooked ROUNDS CALLS.
 * Prints the CPU time of a call of each in its best round, and what the process had used before the first.
 */
public class Hooked {
    static class Other {
        static int step(int x) { return x + 1; }
    }

    static int pair(int x, Object object) { return x + 1; }

    static int text(String text) { return 1; }

    static int timed(int x, Object object) { return Other.step(x); }

    /** It has ten lines. */
    static int lines(int x) {
        x += 1;
        x += 2;
        x += 3;
        x += 4;
        x += 5;
        x += 6;
        x += 7;
        x += 8;
        x += 9;
        return x;
    }

    static int pairs(int calls) {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum += pair(i, "");
        return sum;
    }

    static int texts(int calls) {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum += text("SELECT * FROM orders");
        return sum;
    }

    static int timings(int calls) {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum += timed(i, "");
        return sum;
    }

    static int passes(int calls) {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum += lines(i);
        return sum;
    }

    static void measure(String name, IntUnaryOperator round, String[] args) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long best = Long.MAX_VALUE, calls = Integer.parseInt(args[1]);
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            long start = threads.getCurrentThreadCpuTime();
            round.applyAsInt((int) calls);
            best = Math.min(best, threads.getCurrentThreadCpuTime() - start);
        }
        System.out.print(name + "_picos=" + best * 1000 / calls + "\n");
    }

    public static void main(String[] args) throws Exception {
        long used = ((com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime();
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmHWM:")) System.out.print("start_nanos=" + used + " start_kib=" + line.replaceAll("\\D", "") + "\n");
        }
        measure("pair", Hooked::pairs, args);
        measure("text", Hooked::texts, args);
        measure("timed", Hooked::timings, args);
        measure("lines", Hooked::passes, args);
    }
}
