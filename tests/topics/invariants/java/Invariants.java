import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.locks.LockSupport;

/** Lets the agent do what HotSpot does not expect. */
public class Invariants {
    static native void run(String step, Object subject);

    static class Base {
        final void shut() {}
    }

    static class Woven extends Base {
        void open() {}
    }

    /** Loading one of these has the second agent retransform `Woven` that often. */
    static class Twice {}

    static class Thrice {}

    static class Unlinked {}

    static class Holder {
        public Held field;
    }

    static class Held {}

    static class Cue {}

    static class Late {
        static int count;
    }

    static class Watched {
        static String label = "all";
        static long total = -8;
        boolean z = true;
        byte b = -1;
        char c = 'c';
        short s = -2;
        int i = 3;
        long j = 1L << 40;
        float f = 0.5f;
        double d = 2.5;
        String text = "x";

        int entered(int value) {
            return value;
        }

        void fail() throws Throwable {
            throw new Throwable("no");
        }

        int plain() {
            return (int) total;
        }

        int inBlock() {
            synchronized (this) {
                return (int) total;
            }
        }

        int afterBlock(boolean isDone) {
            synchronized (this) {
                isDone = !isDone;
            }
            if (isDone) {
                return 1;
            }
            synchronized (this) {
                return 2;
            }
        }
    }

    static Object[] hoard;

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        if (args[0].equals("boxes")) {
            run("boxes", null);
            System.out.print("boxed " + Integer.valueOf(-1001) + " " + Integer.valueOf(-1002) + " " + Integer.valueOf("1") + "\n");
        } else if (args[0].equals("attach")) {
            run("attach", null);
        } else if (args[0].equals("privileged")) {
            run("privileged", null);
            System.out.print("privileged " + actPrivileged() + "\n");
        } else if (args[0].equals("watched")) {
            Watched watched = new Watched();
            run("watch", null);
            System.out.print("sum " + (watched.entered(1) + watched.plain()) + "\n");
        } else if (args[0].equals("block")) {
            Watched watched = new Watched();
            run("watch", null);
            try {
                System.out.print("result " + watched.inBlock() + "\n");
                watched.afterBlock(false);
            } catch (IllegalStateException e) {
                System.out.print("thrown\n");
            }
        } else if (args[0].equals("left watched")) {
            Watched watched = new Watched();
            new Twice();
            run("read", watched);
        } else if (args[0].equals("monitors")) {
            Thread.currentThread().setName(args[1]);
            contend(new Object());
        } else if (args[0].equals("follow") || args[0].equals("fetch")) {
            run(args[0], null);
            new Cue();
            run(args[0], null);
        } else if (args[0].equals("modules")) {
            run("modules", null);
            Class<?>[] types = {Runnable.class};
            Proxy.newProxyInstance(Invariants.class.getClassLoader(), types, (proxy, method, values) -> null);
        } else if (args[0].equals("bare string")) {
            takeBareString();
        } else if (args[0].equals("unseen")) {
            Class<?> woven = new Woven().getClass();
            run("break", woven);
            new Twice();
            run("break", woven);
            new Thrice();
            run("break", woven);
        } else if (args[0].equals("held")) {
            run("while loading", Holder.class);
            System.out.print("loaded " + new Held().getClass().getName() + "\n");
        } else if (args[0].equals("unlinked")) {
            run("outer", Unlinked.class);
        } else if (args[0].equals("undefined")) {
            run("undefined", null);
            run("not linked", Late.class);
        } else {
            Class<?> woven = new Woven().getClass();
            run("weave", null);
            run("before", woven);
            if (args[0].equals("heap")) {
                retransformWithoutRoom(woven);
            } else {
                run("redefine", overridingFinalMethod());
            }
            for (int i = 0; i < 3; i++) {
                System.gc();
                run("after", woven);
            }
        }
    }

    static void take(String text) {}

    static void takeBareString() throws ReflectiveOperationException {
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        run("take", null);
        take((String) field.getType().getMethod("allocateInstance", Class.class).invoke(field.get(null), String.class));
    }

    static void contend(Object lock) {
        for (int i = 0; i < 2; i++) {
            Thread thread = new Thread(() -> {
                synchronized (lock) {
                    while (true) {
                        LockSupport.park();
                    }
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
        run("monitors", lock);
    }

    @SuppressWarnings("removal")
    static int actPrivileged() {
        int sum = 0;
        for (int i = 0; i < 1000; i++) {
            int divisor = i % 2;
            try {
                sum += AccessController.doPrivileged((PrivilegedAction<Integer>) () -> 1 / divisor);
            } catch (ArithmeticException e) {
                // Every other action ends by an exception.
            }
        }
        return sum;
    }

    static void retransformWithoutRoom(Class<?> woven) {
        String step = "without room";
        for (int size = 1 << 16; size > 0; size /= 2) {
            try {
                while (true) {
                    hoard = new Object[] {hoard, size > 1 ? new byte[size] : null};
                }
            } catch (OutOfMemoryError e) {
                // Smaller pieces fill the rest.
            }
        }
        run(step, woven);
        hoard = null;
    }

    static byte[] overridingFinalMethod() throws IOException {
        try (DataInputStream in = new DataInputStream(Woven.class.getResourceAsStream("Invariants$Woven.class"))) {
            byte[] bytes = new byte[in.available()];
            in.readFully(bytes);
            String text = new String(bytes, StandardCharsets.ISO_8859_1);
            return text.replace("open", "shut").getBytes(StandardCharsets.ISO_8859_1);
        }
    }
}
