import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Runs the cases that are named. */
public class Subjects {
    static final class Unprepared {}

    static final class Narrow {}

    static final class Doomed {}

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static Object kept;

    static native void run(String step, Object subject);

    static void divide(int zero) {
        run("event ids", null);
        for (int i = 0; i < 2; i++) {
            try {
                kept = 1 / zero;
            } catch (ArithmeticException expected) {
                kept = null;
            }
        }
    }

    static native void lonely();

    static int hot(int number) {
        return Integer.toString(number).length();
    }

    static Object peek() {
        return System.err;
    }

    static Object doomedClass() throws Exception {
        try (InputStream in = Subjects.class.getResourceAsStream("Subjects$Doomed.class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return new Loader().define(bytes);
        }
    }

    static Object doomedThread() {
        return new Thread();
    }

    static Object doomedThrowable() {
        return new Error();
    }

    static Object doomedLoader() {
        return new Loader();
    }

    static Thread ended(Runnable body) throws Exception {
        Thread thread = new Thread(body);
        thread.start();
        thread.join();
        return thread;
    }

    static void states() throws Exception {
        Thread churn = new Thread(() -> {
            for (int i = 0; i < 3000; i++) new Thread(Thread::yield).start();
        });
        churn.start();
        while (churn.isAlive()) run("states", null);
    }

    /** Threads leave a monitor that nobody holds, and end, while the agent asks who waits for it. */
    static void usage() {
        Object monitor = new Object();
        Runnable nap = () -> {
            synchronized (monitor) {
                try {
                    monitor.wait(1);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        };
        Thread churn = new Thread(() -> {
            for (int i = 0; i < 1000; i++) new Thread(nap).start();
        });
        churn.start();
        do run("usage", monitor);
        while (churn.isAlive());
    }

    static Object deserialize() throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(new java.util.UUID(-1, -1));
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static Thread repeating(Runnable task) {
        Thread thread = new Thread(() -> {
            while (true) task.run();
        });
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** One thread is nearly always inside the JVM, and another causes one pause after the other. */
    static Object stopping() {
        repeating(Thread::getAllStackTraces);
        Thread allocator = repeating(() -> kept = new byte[100_000]);
        run("stopping", allocator);
        return java.lang.management.ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .getVMOption("SuspendRetryCount").getValue();
    }

    static Object suspendedByJava() throws Exception {
        Thread spinner = repeating(Thread::yield);
        try {
            Thread.class.getMethod("suspend").invoke(spinner);
        } catch (ReflectiveOperationException gone) {
            return "no such thing";
        }
        run("detach", spinner);
        return "done";
    }

    /** Virtual threads suspend themselves, while one thread resumes them all and another one by one. */
    static void resuming() throws Exception {
        Runnable work = () -> {
            for (int i = 0; i < 500; i++) run("suspend", Thread.currentThread());
        };
        Thread[] workers = new Thread[2];
        for (int i = 0; i < workers.length; i++) {
            workers[i] = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        }
        for (Thread worker : workers) {
            Thread single = new Thread(() -> {
                while (worker.isAlive()) run("resume", worker);
            });
            single.start();
            while (worker.isAlive()) run("resume all", null);
            single.join();
        }
    }

    static void nap(String step) throws Exception {
        run(step, null);
        // A thread takes up a new sampling interval after its next sample.
        for (int i = 0; i < 200; i++) kept = new int[100_000];
        Runnable nap = () -> java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, nap)).join();
    }

    static long five() {
        return 5;
    }

    /** Has the JVM generate a lambda's class and a `LambdaForm`. */
    static void generate() throws Throwable {
        Runnable lambda = () -> {};
        kept = new Object[] {lambda, Narrow.class};
        MethodType type = MethodType.methodType(long.class);
        MethodHandles.dropArguments(MethodHandles.lookup().findStatic(Subjects.class, "five", type), 0,
                float.class, long.class, double.class).invoke(1f, 2L, 3d);
    }

    static Object call(String name) throws Throwable {
        switch (name) {
            case "classes":
                Class<?> unprepared = Class.forName("Subjects$Unprepared", false, Subjects.class.getClassLoader());
                for (Object odd : new Object[] {int.class, void.class, int[].class, String[][].class, unprepared, null}) {
                    run(name, odd);
                }
                return "done";
            case "threads":
                run(name, new Thread());
                run(name, ended(() -> {}));
                return "done";
            case "divide":
                divide(0);
                return "done";
            case "code ids":
                run("follow code", Subjects.class);
                for (int i = 0; i < 1000; i++) {
                    kept = hot(i);
                }
                run("report code", null);
                return "done";
            case "fickle":
                run(name, new Thread());
                return "done";
            case "states":
                states();
                return "done";
            case "usage":
                usage();
                return "done";
            case "accessor":
                run(name, null);
                return deserialize();
            case "stopping":
                return stopping();
            case "detach":
                return suspendedByJava();
            case "parked":
                run("await", repeating(() -> run("suspend", null)));
                return "done";
            case "resuming":
                resuming();
                return "done";
            case "newborn":
            case "remount":
            case "unmount":
                nap(name);
                return "done";
            case "descriptor":
                run(name, repeating(java.util.concurrent.locks.LockSupport::park));
                new java.io.FileOutputStream(java.io.FileDescriptor.out).write(new byte[] {'o', 'k', '\n'});
                return "done";
            case "follow":
                run(name, java.io.FileDescriptor.err);
                peek();
                run("follow JDK", null);
                return new java.util.BitSet().isEmpty();
            case "fillers":
                kept = new int[20_000];
                run(name, null);
                return "done";
            case "mirrors":
            case "pools":
                generate();
                run(name, null);
                return "done";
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
