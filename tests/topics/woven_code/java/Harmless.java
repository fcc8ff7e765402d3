import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;

/** What woven code could change in a program. The argument names one. */
public class Harmless {
    static volatile Object sink;
    static WeakReference<Object> receiver;
    static int depth, begun, ended;
    static final IllegalStateException THROWN = new IllegalStateException();

    public static class Subject implements Runnable {
        @Override
        public void run() { }

        boolean isCollected() {
            System.gc();
            return receiver.get() == null;
        }

        static int down(int n) { depth++; return 1 + down(n + 1); }
        static int downByLines(int n) {
            depth++;
            if (n < 0) {
                begun++;
                return ended;
            }
            begun += n;
            ended -= n;
            sink = null;
            begun -= 2;
            ended += 2;
            return 1 + downByLines(n + 1);
        }

        static long returns() { begun++; return 1; }
        static void fails() {
            begun++;
            throw THROWN;
        }

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected final void finalize() { }
    }

    static Subject subject() {
        Subject subject = new Subject();
        receiver = new WeakReference<>(subject);
        return subject;
    }

    /** Makes calls with each amount of stack left. */
    static void nearOverflow() {
        try {
            nearOverflow();
        } catch (StackOverflowError expected) {
            depth++;
        }
        try {
            ended += (int) Subject.returns();
            Subject.fails();
        } catch (IllegalStateException expected) {
            ended++;
        } catch (StackOverflowError expected) {
            depth++;
        }
    }

    @SuppressWarnings("deprecation")
    static long allocated() {
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        return threads.getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    /** Shows its class only the JDK's classes that match. */
    static void runUnder(String visible, boolean forbids) throws Exception {
        ClassLoader loader = new ClassLoader(null) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.matches(visible)) return super.loadClass(name, resolve);
                if (forbids && name.startsWith("java.")) throw new SecurityException("forbidden");
                if (!name.equals("Harmless$Subject")) throw new ClassNotFoundException(name);
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                try (InputStream in = Harmless.class.getResourceAsStream(name + ".class")) {
                    for (int next; (next = in.read()) >= 0; ) bytes.write(next);
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
                return defineClass(name, bytes.toByteArray(), 0, bytes.size());
            }
        };
        ((Runnable) loader.loadClass("Harmless$Subject").getConstructor().newInstance()).run();
        System.out.print("ran\n");
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "this":
                System.out.print("collected " + subject().isCollected() + "\n");
                break;
            case "recursion":
                try {
                    depth = args[1].equals("small") ? Subject.down(0) : Subject.downByLines(0);
                } catch (StackOverflowError expected) {
                    System.out.print("depth=" + depth + "\n");
                }
                break;
            case "overflow":
                sink = new Subject();
                nearOverflow();
                System.out.print("begun=" + begun + " ended=" + ended + "\n");
                break;
            case "finalize":
                sink = new Subject();
                allocated();
                long start = allocated();
                for (int i = 0; i < 10_000; i++) sink = new Subject();
                System.out.print("bytes=" + (allocated() - start) / 10_000 + "\n");
                break;
            default:
                runUnder("java.lang.(Object|Runnable|Throwable|IllegalStateException)", false);
                runUnder("java.lang.(?!StackOverflowError).*", false);
                runUnder("java.lang.(?!StackOverflowError).*", true);
                runUnder("java.*", false);
        }
    }
}
