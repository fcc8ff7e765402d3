import java.lang.management.ManagementFactory;
import java.util.function.IntUnaryOperator;

/** Prints the least CPU time of a step, in nanoseconds, for loops that a debugger's capabilities can slow down. */
public class Loops {
    static final RuntimeException THROWN = new IllegalStateException();
    static int sink;

    static final class Point {
        final int x, y;

        Point(int x, int y) {
            this.x = x;
            this.y = y;
        }
    }

    static int compute(int steps) {
        int sum = 0;
        for (int i = 0; i < steps; i++) sum = Integer.rotateLeft(sum, 5) ^ i;
        return sum;
    }

    static int allocate(int steps) {
        int sum = 0;
        for (int i = 0; i < steps; i++) {
            Point point = new Point(i, sum);
            sum = Integer.rotateLeft(point.y, 5) ^ point.x;
        }
        return sum;
    }

    static int fail(int steps) {
        int sum = 0;
        for (int i = 0; i < steps; i++) {
            try {
                if (i % 16 == 0) throw THROWN;
            } catch (IllegalStateException expected) {
                sum = Integer.rotateLeft(sum, 5) ^ i;
            }
        }
        return sum;
    }

    static int callNative(int steps) {
        int sum = 0;
        for (int i = 0; i < steps; i++) sum += (int) Runtime.getRuntime().maxMemory();
        return sum;
    }

    static void time(String name, IntUnaryOperator loop) {
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 200; round++) {
            long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
            sink += loop.applyAsInt(200_000);
            least = Math.min(least, ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start);
        }
        System.out.print(String.format("%s %.2f\n", name, least / 200_000.0));
    }

    public static void main(String[] args) {
        time("compute", Loops::compute);
        time("allocate", Loops::allocate);
        time("throw", Loops::fail);
        time("native", Loops::callNative);
    }
}
