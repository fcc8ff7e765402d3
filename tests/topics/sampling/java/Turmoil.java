import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;

/** For some seconds, does all that makes a stack hard to walk. Each kind checks its own results, and counts its rounds. */
public class Turmoil {
    static volatile Object sink;
    static long end;

    /** The agent keeps weaving this, and each copy that a loader makes has it compiled and discarded again. */
    public static class Hot implements IntUnaryOperator {
        static int twice(int x) {
            return x + x;
        }

        @Override
        public int applyAsInt(int x) {
            int sum = 0;
            for (int i = 0; i < 50; i++) sum += twice(x);
            return sum;
        }
    }

    static void check(boolean holds) {
        if (!holds) throw new AssertionError("a wrong result");
    }

    static int overflow(int depth) {
        return overflow(depth + 1) + 1;
    }

    static void unload() throws Exception {
        URL[] path = {new File(System.getProperty("java.class.path")).toURI().toURL()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            IntUnaryOperator copy = (IntUnaryOperator) loader.loadClass("Turmoil$Hot").getConstructor().newInstance();
            for (int i = 0; i < 20_000; i++) check(copy.applyAsInt(i) == 100 * i);
        }
    }

    static void dispatch() throws Exception {
        IntUnaryOperator[] all = {new Hot(), x -> 100 * x, x -> x * 50 * 2, x -> Math.multiplyExact(x, 100)};
        Method reflected = IntUnaryOperator.class.getMethod("applyAsInt", int.class);
        for (int i = 0; i < 50_000; i++) check(all[i & 3].applyAsInt(i) == 100 * i);
        for (int i = 0; i < 1000; i++) check(reflected.invoke(all[i & 3], i).equals(100 * i));
    }

    static void fail() {
        for (int i = 0; i < 2000; i++) {
            try {
                sink = (i % 500 == 0 ? null : new Object[i % 3])[1].toString();
            } catch (NullPointerException | ArrayIndexOutOfBoundsException expected) {
                sink = expected;
            }
        }
        try {
            overflow(0);
        } catch (StackOverflowError expected) {
            sink = null;
        }
    }

    static void allocate() {
        List<int[]> held = new ArrayList<>();
        for (int i = 0; i < 3000; i++) held.add(Arrays.copyOf(new int[] {i}, i));
        check(held.get(2999)[0] == 2999);
        if (System.nanoTime() % 64 == 0) System.gc();
    }

    static void startThreads() throws InterruptedException {
        Thread thread = new Thread(() -> sink = new Hot().applyAsInt(1));
        thread.start();
        thread.join();
    }

    static int yielding(int depth) {
        if (depth % 8 == 0) Thread.yield();
        return depth == 0 ? new Hot().applyAsInt(1) : yielding(depth - 1) + 1;
    }

    interface Step {
        void run() throws Exception;
    }

    static Callable<String> repeat(String name, Step step) {
        return () -> {
            long rounds = 0;
            do {
                step.run();
                rounds++;
            } while (System.nanoTime() - end < 0);
            return name + "=" + rounds;
        };
    }

    public static void main(String[] args) throws Exception {
        end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000;
        List<Callable<String>> kinds = new ArrayList<>(Arrays.asList(
                repeat("unloaded", Turmoil::unload), repeat("dispatched", Turmoil::dispatch), repeat("failed", Turmoil::fail),
                repeat("allocated", Turmoil::allocate), repeat("started", Turmoil::startThreads)));
        if (args.length > 1) {
            ExecutorService virtual = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            List<Callable<Integer>> tasks = java.util.Collections.nCopies(50, () -> yielding(40));
            kinds.add(repeat("mounted", () -> {
                for (Future<Integer> result : virtual.invokeAll(tasks)) check(result.get() == 140);
            }));
        }
        ExecutorService pool = Executors.newCachedThreadPool();
        try {
            for (Future<String> result : pool.invokeAll(kinds)) System.out.print(result.get() + "\n");
        } finally {
            pool.shutdown();
        }
    }
}
