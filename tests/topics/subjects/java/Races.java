import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Semaphore;

/** Changes what an agent's call is about, after the agent has checked it. It needs the C agent `races`. */
public class Races {
    static final class Before {
        static long run() {
            long value = 1234567890123L;
            Subjects.run("local", null);
            return value;
        }
    }

    /** Becomes the second version of `Before`. Its variable has the same slot and scope, and another type. */
    static final class Latter {
        static long run() {
            Object value = System.out;
            Subjects.run("local", null);
            return value.hashCode();
        }
    }

    static final class Doomed {}

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static Runnable rival;
    static Class<?> doomed;

    static void meanwhile() {
        Runnable once = rival;
        rival = null;
        if (once != null) {
            once.run();
        }
    }

    static byte[] classFile(String name) throws IOException {
        try (InputStream in = Races.class.getResourceAsStream("Races$" + name + ".class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        }
    }

    static void retype() throws IOException {
        String latter = new String(classFile("Latter"), StandardCharsets.ISO_8859_1);
        byte[] next = latter.replace("Latter", "Before").getBytes(StandardCharsets.ISO_8859_1);
        rival = () -> Subjects.run("redefine", next);
        Before.run();
    }

    static void unload(String walk) throws IOException {
        doomed = new Loader().define(classFile("Doomed"));
        WeakReference<Class<?>> weak = new WeakReference<>(doomed);
        rival = () -> {
            doomed = null;
            System.gc();
            System.out.print(walk + " during: loaded " + (weak.get() != null) + "\n");
        };
        Subjects.run(walk, null);
        System.gc();
        System.out.print(walk + " after: loaded " + (weak.get() != null) + "\n");
    }

    /** Lets a thread end during a call on it. Where it is held back, the wait for it runs out. */
    static void end(long patience, boolean awaitsAttach) throws IOException, InterruptedException {
        Semaphore release = new Semaphore(0);
        Thread thread = new Thread(release::acquireUninterruptibly, "ending");
        thread.start();
        rival = () -> {
            release.release();
            try {
                thread.join(patience);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.print("frames during: alive " + thread.isAlive() + "\n");
        };
        if (awaitsAttach) {
            System.out.print("ready\n");
            System.in.read();
        } else {
            Subjects.run("frames", thread);
        }
        thread.join();
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        end(System.getProperty("java.specification.version").equals("1.8") ? 500 : 0, args.length > 0);
        if (args.length > 0) {
            return;
        }
        retype();
        rival = () -> Subjects.run("clear", Before.class);
        Subjects.run("break", Before.class);
        for (String walk : new String[] {"instances", "heap", "references"}) {
            unload(walk);
        }
    }
}
