import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjLongConsumer;

/** Sets the scenes for the `threads` agent, which stops in each method whose name starts with `at`. */
public class Threads {
    public static class Twin {}

    static final Object HELD = new Object();
    static final Object AWAITED = new Object();
    static Thread holder, blocked, waiter, deep, fresh, ended, spinner, paused, virtual;
    static Object ownTwin = new Twin(), otherTwin, text = "agent", strings = new String[] {"a"}, ints = new int[1];
    static Throwable poison = new IllegalStateException("poison");
    static volatile boolean spinning, done;
    static volatile int calls;

    public static void main(String[] args) throws Exception {
        URL[] path = {Threads.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            otherTwin = loader.loadClass("Threads$Twin").getConstructor().newInstance();
        }
        ThreadGroup group = new ThreadGroup("scene");
        group.setMaxPriority(7);
        new ThreadGroup(group, "inner") {};
        fresh = new Thread();
        ended = start(null, "ended", () -> {});
        ended.join();
        holder = await(start(group, "holder", Threads::hold), Thread.State.WAITING);
        blocked = await(start(group, "blocked", Threads::hold), Thread.State.BLOCKED);
        waiter = await(start(group, "waiter", Threads::waitLong), Thread.State.TIMED_WAITING);
        deep = await(start(null, "deep", () -> descend(1500)), Thread.State.WAITING);
        atThreads();
        atMonitors();
        atStacks();
        atSuspension();
        atTimers();
        atSignals();
        waiter.join();
        deep.join();

        new Threads().atLocals(true, (byte) -2, 'c', (short) -3, 4, 1L << 40, 1.5f, 2.5, "old", null, null, null);
        ObjLongConsumer<String> withoutTable = Threads::atNoTable;
        withoutTable.accept("passed", 7);
        System.out.print("returned " + atBoolean() + " " + atByte() + " " + atLong() + " " + atFloat() + " "
                + atDouble() + " " + (atTwin() == ownTwin) + "\n");
        atVoid();

        spinner = start(null, "spinner", () -> System.out.print("spun " + spin(1) + "\n"));
        while (!spinning) Thread.yield();
        atOtherThread();
        spinner.join();
        paused = start(null, "paused", () -> System.out.print("paused " + atPause(1) + " after " + calls + "\n"));
        atPaused();
        paused.join();

        if (args.length > 0) {
            virtual = await(startVirtual(() -> descend(0)), Thread.State.WAITING);
            startVirtual(Threads::atOnVirtual).join();
        }
        atVirtual();
    }

    static Thread start(ThreadGroup group, String name, Runnable body) {
        Thread thread = new Thread(group, body, name);
        thread.setDaemon(true);
        thread.setPriority(3);
        thread.setUncaughtExceptionHandler((t, e) -> System.out.print(name + " died of " + e.getMessage() + "\n"));
        thread.start();
        return thread;
    }

    static Thread startVirtual(Runnable body) throws Exception {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
    }

    /** Waits for the state, and for a thread that parks, until it is this class that parked it. */
    static Thread await(Thread thread, Thread.State state) {
        while (thread.getState() != state || state == Thread.State.WAITING && LockSupport.getBlocker(thread) != HELD) {
            Thread.yield();
        }
        return thread;
    }

    static void hold() {
        synchronized (HELD) {
            descend(0);
        }
    }

    static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        while (!done) LockSupport.park(HELD);
    }

    static void waitLong() {
        synchronized (AWAITED) {
            try {
                while (!done) AWAITED.wait(3_600_000);
            } catch (InterruptedException e) {
                System.out.print("waiter was interrupted\n");
            }
        }
    }

    static int spin(int seed) {
        while (!done) spinning = true;
        return seed;
    }

    void atLocals(boolean z, byte b, char c, short s, int i, long j, float f, double d, CharSequence t,
            Twin twin, Object[] array, List<String> list) {
        String later = "locals " + z + " " + b + " " + c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + t;
        System.out.print(later + " " + (twin == ownTwin) + " " + Arrays.toString(array) + "\n");
    }

    static int atPause(int value) {
        calls++;
        return value;
    }

    static void atVoid() {
        System.out.print("atVoid ran\n");
    }

    static boolean atBoolean() { return false; }
    static byte atByte() { return 0; }
    static long atLong() { return 0; }
    static float atFloat() { return 0; }
    static double atDouble() { return 0; }
    static Twin atTwin() { return null; }
    static void atNoTable(String text, long number) {}
    static void atThreads() {}
    static void atMonitors() {}
    static void atStacks() {}
    static void atSuspension() {}
    static void atTimers() {}
    static void atSignals() {}
    static void atOtherThread() {}
    static void atPaused() {}
    static void atOnVirtual() {}
    static void atVirtual() {}
}
