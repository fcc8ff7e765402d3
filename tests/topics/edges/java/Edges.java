import java.io.DataInputStream;
import java.io.InputStream;

/** Runs the cases that are named. The agent acts on the methods by their names. */
public class Edges {
    static final class Late {}

    static final class Doomed {}

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static Object doomedClass() throws Exception {
        try (InputStream in = Edges.class.getResourceAsStream("Edges$Doomed.class")) {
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

    /** Virtual where there are such threads. */
    static Object sleeper() throws Exception {
        Runnable body = () -> {
            while (true) {
                Thread.interrupted();
                java.util.concurrent.locks.LockSupport.park();
            }
        };
        try {
            return Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        } catch (NoSuchMethodException absent) {
            Thread thread = new Thread(body);
            thread.setDaemon(true);
            thread.start();
            return thread;
        }
    }

    static native void begin(String name);

    static native void end();

    static native long unprintable();

    static long weak() {
        return 1;
    }

    static long interrupt() {
        return 1;
    }

    static long allocation() {
        return new Late() == null ? 0 : 1;
    }

    static long thrown() {
        return 1;
    }

    static long exit() {
        return 1;
    }

    static long nested() {
        return 1;
    }

    static long caught() {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            return 1;
        }
    }

    static int hot(int x) {
        return 31 * x + 1;
    }

    static String text() {
        return String.valueOf(System.nanoTime() * 0);
    }

    static long call(String name) {
        switch (name) {
            case "allocation": return allocation();
            case "thrown": return thrown();
            case "exit": return exit();
            case "nested": return nested();
            case "unprintable": return unprintable();
            case "caught": return caught();
            case "interrupt": return interrupt();
            default: return weak();
        }
    }

    public static void main(String[] names) {
        for (int i = 0; i < 50_000; i++) {
            hot(i);
        }
        for (String name : names) {
            String outcome;
            begin(name);
            try {
                outcome = Long.toString(call(name));
                text();
            } catch (RuntimeException e) {
                outcome = e.getMessage();
            }
            end();
            System.out.print(name + " gave " + outcome + "\n");
        }
    }
}
