import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;

/** Unloads classes that the agent has had to do with. Runs the case that is named. */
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

    /** A breakpoint that is set while an equal old version runs also gets a record for that. */
    @SuppressWarnings("unchecked")
    static WeakReference<Class<?>> debug(boolean isRunning, String lastStep) throws Exception {
        byte[] same = version("Version1");
        Class<?> type = new Loader().define(same);
        java.lang.reflect.Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        ((Consumer<Runnable>) constructor.newInstance()).accept(() -> {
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
        if (args[0].equals("ids")) {
            churn();
        } else {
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
        sum += sum * 3 + Math.abs(sum) + Math.abs(sum + 1) + Math.abs(sum + 2) + Math.abs(sum + 3);
    }
}

class Version2 implements Consumer<Runnable> {
    static int sum;

    @Override
    public void accept(Runnable body) {}
}
