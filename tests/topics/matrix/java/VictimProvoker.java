import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;

/** Causes the events that plain computing does not. */
class VictimProvoker {
    static final Object LOCK = new Object();
    static final byte[] PLUGIN = read("VictimPlugin.class");

    static class Loader extends ClassLoader {
        Class<?> define() {
            return defineClass("VictimPlugin", PLUGIN, 0, PLUGIN.length);
        }
    }

    static byte[] read(String name) {
        try (InputStream in = VictimProvoker.class.getResourceAsStream(name)) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void provoke(String task) throws Exception {
        if (task.equals("classes")) {
            if (Matrix.needs("Class") || Matrix.needs("CompiledMethod") || Matrix.needs("NativeMethodBind")) {
                Matrix.offerClass("unloading-class", plugin(), true);
            }
            if (Matrix.needs("CompiledMethodUnload")) {
                compileElsewhere();
            }
            Thread.sleep(10);
        } else if (task.equals("threads")) {
            threads();
        } else if (task.equals("followed")) {
            for (int i = 0; i < 20; i++) {
                new VictimFollowed().divide(i & 1);
            }
            Thread.sleep(20);
        } else if (task.equals("monitors")) {
            monitors();
        } else {
            Matrix.visit();
            allocations();
            exceptions();
        }
    }

    static Class<?> plugin() throws ReflectiveOperationException {
        Class<?> plugin = new Loader().define();
        ((Runnable) plugin.getConstructor().newInstance()).run();
        return plugin;
    }

    /** A cell may have left this thread in the interpreter for good. */
    static void compileElsewhere() throws InterruptedException {
        Thread thread = new Thread(new java.util.concurrent.FutureTask<>(VictimProvoker::plugin), "victim");
        thread.setDaemon(true);
        thread.start();
        thread.join();
    }

    static void threads() throws InterruptedException {
        Thread thread = new Thread(VictimProvoker::exceptions, "victim");
        thread.setDaemon(true);
        Matrix.offerThread("short-lived-thread", thread, false);
        thread.start();
        thread.join();
    }

    static void monitors() throws InterruptedException {
        synchronized (LOCK) {
            Thread.sleep(2);
            LOCK.wait(1);
        }
    }

    static void allocations() {
        Victim.sink = Array.newInstance(Victim.class, 100);
        Victim.sink = new Loader();
        Victim.sink = new Thread("never started");
        Victim.sink = new int[2000];
        try {
            Victim.sink = new long[Integer.MAX_VALUE];
        } catch (OutOfMemoryError expected) {
            Victim.sink = null;
        }
    }

    static void exceptions() {
        for (int divisor = 1; divisor >= 0; divisor--) {
            try {
                new VictimWoven().pass(divisor, LOCK, Thread.currentThread(), Victim.class, new int[1], 0);
            } catch (ArithmeticException expected) {
                Victim.sink = expected;
            }
        }
    }
}
