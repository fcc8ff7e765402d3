import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;

/** Unloads and redefines classes whose methods the agent knows. Runs the case that is named. */
public class Unloading {
    static native void run(String step, Object subject);

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    /** The file of that class, under the name of the first version. */
    static byte[] version(String name) throws Exception {
        try (InputStream file = Unloading.class.getResourceAsStream(name + ".class")) {
            byte[] bytes = new byte[1 << 12];
            String text = new String(Arrays.copyOf(bytes, file.read(bytes)), StandardCharsets.ISO_8859_1);
            return text.replace(name, "Version1").getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    @SuppressWarnings("unchecked")
    static void runInside(Class<?> type, Runnable body) throws Exception {
        java.lang.reflect.Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        ((Consumer<Runnable>) constructor.newInstance()).accept(body);
    }

    /** Defines one version and redefines it as the next ones, inside a call, between two, or before it is initialized. */
    static void assignAfter(String when, String[] names) throws Exception {
        Class<?> type = new Loader().define(version(names[0]));
        byte[][] later = new byte[names.length - 1][];
        for (int i = 0; i < later.length; i++) later[i] = version(names[i + 1]);
        Runnable redefine = () -> {
            for (byte[] bytes : later) run("redefine", new Object[] {type, bytes});
        };
        prepared(type);
        if (when.equals("early")) redefine.run();
        runInside(type, () -> {});
        if (when.equals("between")) redefine.run();
        runInside(type, () -> {
            if (when.equals("inside")) redefine.run();
            run("assign", null);
        });
    }

    /** A lambda has a loader of its own, which the agent has not seen. */
    static void startSleeper() throws Exception {
        Thread sleeper = new Thread(() -> { while (true) java.util.concurrent.locks.LockSupport.park(); }, "sleeper");
        sleeper.setDaemon(true);
        sleeper.start();
        while (sleeper.getState() != Thread.State.WAITING) Thread.sleep(1);
    }

    static void fillClassSpace() throws Exception {
        java.util.List<Class<?>> elements = new java.util.ArrayList<>();
        for (int i = 0; i < 300; i++) elements.add(new Loader().define(version("Version2")));
        run("dump when exhausted", null);
        try {
            for (Class<?> type : elements) {
                for (int i = 0; i < 250; i++) type = java.lang.reflect.Array.newInstance(type, 0).getClass();
            }
        } catch (OutOfMemoryError full) {
            run("exit", null);
        }
    }

    static void useUpDescriptors() {
        java.util.List<InputStream> files = new java.util.ArrayList<>();
        try {
            while (true) files.add(new java.io.FileInputStream("/dev/null"));
        } catch (java.io.IOException full) {
            run("dump", files);
        }
    }

    /** A breakpoint that is set while an equal old version runs also gets a record for that. */
    static WeakReference<Class<?>> debug(boolean isRunning, String lastStep) throws Exception {
        byte[] same = version("Version1");
        Class<?> type = new Loader().define(same);
        runInside(type, () -> {
            run("redefine", new Object[] {type, same});
            if (isRunning) run("set", type);
        });
        System.gc();
        if (!isRunning) run("set", type);
        run("clear", type);
        run(lastStep, lastStep.equals("select") ? type : new Object[] {type, version("Version2")});
        return new WeakReference<>(type);
    }

    static void churn() throws Exception {
        byte[] bytes = version("Version2");
        Thread loading = new Thread(() -> {
            while (true) run("keep", prepared(new Loader().define(bytes)));
        });
        Thread collecting = new Thread(() -> {
            while (true) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
            }
        });
        for (Thread thread : new Thread[] {loading, collecting}) {
            thread.setDaemon(true);
            thread.start();
        }
        run("look up", null);
    }

    static Class<?> prepared(Class<?> type) {
        type.getDeclaredConstructors();
        return type;
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "ids": churn(); break;
            case "inside":
            case "early":
            case "between": assignAfter(args[0], Arrays.copyOfRange(args, 1, args.length)); break;
            case "space": startSleeper(); fillClassSpace(); break;
            case "descriptors": startSleeper(); useUpDescriptors(); break;
            default:
                WeakReference<Class<?>> type = debug(args[0].equals("running"), args[1]);
                for (int i = 0; i < 5; i++) System.gc();
                System.out.print("unloaded: " + (type.get() == null) + "\n");
        }
    }
}

class Version1 implements Consumer<Runnable> {
    static int sum;

    @Override
    public void accept(Runnable body) {
        body.run();
        // Each redefinition gives this constant a new index.
        sum += Float.floatToIntBits(Float.NaN);
        sum += sum * 3 + Math.abs(sum) + Math.abs(sum + 1) + Math.abs(sum + 2) + Math.abs(sum + 3);
    }
}

class Version2 implements Consumer<Runnable> {
    static int sum;

    @Override
    public void accept(Runnable body) {
        body.run();
    }
}

class Version3 implements Consumer<Runnable> {
    static int sum;

    @Override
    public void accept(Runnable body) {
        try {
            body.run();
            sum++;
        } catch (Error e) {
            sum--;
        }
    }
}

/** It differs from the third only in its exception table. */
class Version4 implements Consumer<Runnable> {
    static int sum;

    @Override
    public void accept(Runnable body) {
        body.run();
        try {
            sum++;
        } catch (Error e) {
            sum--;
        }
    }
}
