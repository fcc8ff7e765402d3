import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;

/** The application: threads, class loaders, exceptions and garbage that come and go. Each result is checked. */
final class Churn {
    private static final int BATCH = 4;
    private static final int[][] SURVIVORS = new int[512][];

    /** Beyond this they come more slowly. Weaving takes longer with each, and a busy machine would fall behind. */
    private static final int MANY_LOADERS = 40;
    private static final Set<Loader> LOADERS = Collections.newSetFromMap(new WeakHashMap<>());

    /** One plug-in in this many runs long enough to be compiled. */
    private static final int HOT_PERIOD = 10;
    private static final int HOT_TURNS = 200_000;

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass("TracedPlugin", bytes, 0, bytes.length);
        }
    }

    private Churn() {}

    static void start() throws IOException, ReflectiveOperationException {
        byte[] plugin = Files.readAllBytes(Paths.get(System.getProperty("java.class.path"), "TracedPlugin.class"));
        Worker.start("calls", 20, Churn::call);
        Worker.start("platform_batches", 50, number -> runBatch(Thread::new, number));
        Worker.start("loaders", 50, number -> runPlugin(plugin, number));
        Worker.start("garbage", 20, Churn::allocate);
        Worker.start("collections", 1000, number -> System.gc());
        if (Integer.getInteger("jdk") >= 21) {
            Object supplier = Class.forName("VirtualThreads").getDeclaredConstructor().newInstance();
            ThreadFactory factory = (ThreadFactory) ((Supplier<?>) supplier).get();
            Worker.start("virtual_batches", 50, number -> runBatch(factory, number));
        }
    }

    private static void call(int number) {
        check(new TracedTask(number).twice() == 2L * number, "a result");
        try {
            new TracedTask(number).fail();
            check(false, "a return");
        } catch (IllegalStateException e) {
            check(e.getMessage().equals(Integer.toString(number)), "an exception");
        }
    }

    private static void runBatch(ThreadFactory factory, int number) throws InterruptedException {
        int[] finished = {0};
        Thread[] threads = new Thread[BATCH];
        for (int i = 0; i < BATCH; i++) {
            threads[i] = factory.newThread(() -> {
                call(number);
                synchronized (finished) {
                    TracedTask.pause();
                    finished[0]++;
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        check(finished[0] == BATCH, "the number of threads that finished");
    }

    private static void runPlugin(byte[] bytes, int number) throws Exception {
        if (LOADERS.size() >= MANY_LOADERS) {
            Thread.sleep(200);
        }
        Loader loader = new Loader();
        LOADERS.add(loader);
        IntUnaryOperator plugin = (IntUnaryOperator) loader.define(bytes).getConstructor().newInstance();
        int turns = number % HOT_PERIOD == 0 ? HOT_TURNS : 10;
        check(plugin.applyAsInt(turns) == (int) ((long) turns * (turns - 1) / 2), "a plug-in's sum");
    }

    private static void allocate(int number) {
        for (int i = 0; i < 64; i++) {
            int[] array = new int[1024];
            int slot = (number * 61 + i) % SURVIVORS.length;
            array[slot] = slot + 1;
            check(SURVIVORS[slot] == null || SURVIVORS[slot][slot] == slot + 1, "an array's content");
            SURVIVORS[slot] = array;
        }
    }

    private static void check(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError(what + " is wrong");
        }
    }
}
