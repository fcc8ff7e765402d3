import java.io.FileOutputStream;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** Runs the cases that are named. */
public class Stops {
    static final class Late {}

    static final Object LOCK = new Object();
    static int calls;
    static boolean isSampled;

    static native void run(String step, Object subject);

    static void say(Object line) {
        System.out.print(line + "\n");
    }

    static void raise() {
        throw new IllegalStateException("the application's");
    }

    static Thread ended(Runnable body) throws Exception {
        Thread thread = new Thread(body);
        thread.start();
        thread.join();
        return thread;
    }

    static void work() {
        synchronized (LOCK) {
            calls++;
        }
    }

    static String hooked(boolean isPending, String first, String second, String third, String fourth, String fifth) {
        return "late";
    }

    static void stopInHook(boolean isPending) {
        try {
            hooked(isPending, "a", "b", "c", "d", "e");
            while (true) Thread.yield();
        } catch (Error e) {
            say("hooked " + isPending + " got " + e.getMessage());
        }
    }

    static void contention() throws Exception {
        run("contention", null);
        for (int i = 0; i < 50_000; i++) work();
        Thread worker = new Thread(() -> {
            try {
                work();
                while (true) Thread.yield();
            } catch (RuntimeException e) {
                say("the worker got " + e);
            }
        }, "worker");
        synchronized (LOCK) {
            worker.start();
            while (worker.getState() != Thread.State.BLOCKED) Thread.sleep(10);
            run("stop", worker);
        }
        worker.join();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("Finalizer")) run("stop", thread);
        }
    }

    static void free(ByteBuffer buffer) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        if (System.getProperty("java.version").startsWith("1.")) {
            Object cleaner = Class.forName("sun.nio.ch.DirectBuffer").getMethod("cleaner").invoke(buffer);
            cleaner.getClass().getMethod("clean").invoke(cleaner);
        } else {
            Field instance = unsafe.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), buffer);
        }
    }

    interface Task {
        void run(int round) throws Exception;
    }

    /** Stops one thread after another in the middle of its rounds. */
    static int stopWorkers(int count, Task task) throws Exception {
        task.run(0);
        int stopped = 0;
        for (; stopped < count; stopped++) {
            CountDownLatch isWarm = new CountDownLatch(30);
            Thread worker = new Thread(() -> {
                try {
                    for (int round = 0; ; round++, isWarm.countDown()) task.run(round);
                } catch (Exception stop) {
                    return;
                }
            }, "worker");
            worker.start();
            isWarm.await();
            if (isSampled) new Thread(() -> run("sample", worker)).start();
            while (worker.isAlive() && !send(worker)) Thread.yield();
            worker.join();
        }
        return stopped;
    }

    /** A write of more buffers than before frees the thread's native array, and then forgets it. */
    static void gather(int round) throws Exception {
        ByteBuffer[] buffers = new ByteBuffer[1 + round % 1000];
        Arrays.fill(buffers, ByteBuffer.allocate(0));
        try (FileOutputStream file = new FileOutputStream("gathered")) {
            file.getChannel().write(buffers);
        }
        for (int i = 0; i < 20_000; i++) count();
    }

    static void freeAfterCatching(int round) throws Exception {
        ByteBuffer buffer = ByteBuffer.allocateDirect(1);
        try {
            raise();
        } catch (IllegalStateException e) {
            free(buffer);
        }
    }

    static void count() {
        calls++;
    }

    static volatile boolean isOver;

    static void spin(CountDownLatch haveBegun) {
        haveBegun.countDown();
        while (!isOver) calls++;
    }

    /** Each thread is suspended in a compiled loop, which it might leave before it threw. */
    static String stopHeld() throws Exception {
        CountDownLatch haveBegun = new CountDownLatch(2);
        Runnable loop = () -> spin(haveBegun);
        Thread platform = new Thread(loop);
        platform.start();
        Thread virtual = startVirtual(loop);
        platform.setName("platform");
        virtual.setName("virtual");
        haveBegun.await();
        for (Thread thread : new Thread[] {platform, virtual}) {
            while (!thread.getStackTrace()[0].getMethodName().equals("spin")) Thread.yield();
        }
        run("hold", platform);
        run("hold", virtual);
        isOver = true;
        return "done";
    }

    static boolean send(Thread thread) {
        AtomicReference<Thread> unsent = new AtomicReference<>(thread);
        run("try", unsent);
        return unsent.get() == null;
    }

    /** Each of two threads stops the other. */
    static int stopCrosswise() throws Exception {
        int rounds = 0;
        for (; rounds < 2; rounds++) {
            Thread[] pair = new Thread[2];
            AtomicInteger started = new AtomicInteger();
            for (int i = 0; i < 2; i++) {
                int other = 1 - i;
                pair[i] = new Thread(() -> {
                    for (started.incrementAndGet(); started.get() < 2; ) Thread.yield();
                    send(pair[other]);
                });
                pair[i].setUncaughtExceptionHandler((thread, stop) -> {});
            }
            for (Thread thread : pair) thread.start();
            for (Thread thread : pair) thread.join();
        }
        return rounds;
    }

    static Object sleeper() throws Exception {
        return startVirtual(() -> {
            while (true) {
                Thread.interrupted();
                java.util.concurrent.locks.LockSupport.park();
            }
        });
    }

    /** Virtual where there are such threads. */
    static Thread startVirtual(Runnable body) throws Exception {
        try {
            return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        } catch (NoSuchMethodException absent) {
            Thread thread = new Thread(body);
            thread.setDaemon(true);
            thread.start();
            return thread;
        }
    }

    static Object call(String name) throws Exception {
        switch (name) {
            case "stopped":
                run(name, null);
                try {
                    raise();
                } catch (IllegalStateException e) {
                    // Up to JDK 11 a stop takes its time.
                    while (true) {
                        Thread.yield();
                    }
                }
                return "no stop";
            case "loading":
                run(name, null);
                try {
                    for (Object late = new Late(); late != null; ) Thread.yield();
                } catch (Error e) {
                    say("while loading: " + e.getMessage());
                }
                // The JVM frees what it has set aside at a redefinition, or at a collection that unloads classes.
                run("retransform", Stops.class);
                System.gc();
                run("list", Stops.class.getClassLoader());
                return "done";
            case "ending":
                return ended(() -> run(name, null)).getState();
            case "hooks":
                run(name, null);
                stopInHook(true);
                stopInHook(false);
                return "done";
            case "thrown":
            case "forced":
                run(name, null);
                work();
                return calls;
            case "contention":
                contention();
                return "done";
            case "starting":
                run(name, null);
                ended(Stops::work);
                return calls;
            case "sampled":
                isSampled = true;
                return stopWorkers(100, round -> free(ByteBuffer.allocateDirect(1)));
            case "held":
                return stopHeld();
            case "cleaning":
                return stopWorkers(100, round -> free(ByteBuffer.allocateDirect(1)));
            case "catching":
                return stopWorkers(30, Stops::freeAfterCatching);
            case "gathering":
                return stopWorkers(30, Stops::gather);
            case "freeing":
                run(name, null);
                gather(0);
                gather(1);
                return "done";
            case "crosswise":
                return stopCrosswise();
            case "sleeping":
                Thread sleeper = new Thread(() -> {
                    while (true) java.util.concurrent.locks.LockSupport.park();
                }, "sleeper");
                sleeper.setUncaughtExceptionHandler((thread, stop) -> {});
                sleeper.start();
                while (sleeper.getState() != Thread.State.WAITING) Thread.sleep(1);
                run("stop", sleeper);
                run("capabilities", null);
                run("force", sleeper);
                sleeper.join();
                return "done";
            case "interrupt":
                run(name, sleeper());
                work();
                run("interrupted", null);
                return 1;
            default:
                run(name, null);
                return "done";
        }
    }

    public static void main(String[] names) {
        for (String name : names) {
            Object outcome;
            try {
                outcome = call(name);
            } catch (Throwable e) {
                outcome = e.getMessage();
            }
            System.out.print(name + " gave " + outcome + "\n");
        }
    }
}
