import java.lang.reflect.Array;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/**
 * Provokes the events of threads, classes, monitors, native methods and the heap. It then collects
 * garbage until its input ends, because some events come late. Needs -Xmx64m, and as its argument
 * the library built from provoke.c.
 */
public class ProvokeRuntime {
    static class Subject {
        /** An agent replaces this text in the class file. */
        static String text() {
            return "original text";
        }
    }

    static class Lock {}

    static class Reflected {}

    static class Sampled {}

    static volatile Object sink;

    static native long ownAddress();

    /** Returns 'C', unless an agent binds it to something else. */
    static native char language();

    static native boolean redefine(Class<?> type, byte[] classFile);

    /** Sends this process SIGQUIT. */
    static native void requestDump();

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        say("own_address=" + ownAddress());
        say("language: " + language());
        say("loaded: " + Subject.text());
        Path classFile = Paths.get(Subject.class.getResource("ProvokeRuntime$Subject.class").toURI());
        say("redefined: " + redefine(Subject.class, Files.readAllBytes(classFile)) + " " + Subject.text());
        monitors();
        allocations();
        exhaustion();
        virtualThread();
        requestDump();
        Collector.collectUntilInputEnds(() -> {});
    }

    static void say(String line) {
        System.out.print(line + "\n");
    }

    static void monitors() throws InterruptedException {
        Lock lock = new Lock();
        Thread contender = new Thread(() -> {
            synchronized (lock) {
                lock.notify();
            }
        }, "contender");
        synchronized (lock) {
            lock.wait(7);
            contender.start();
            while (contender.getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
            lock.wait();
        }
        contender.join();
    }

    static void allocations() {
        sink = Array.newInstance(Reflected.class, 1000);
        // Each array is eight sampling intervals long, so missing all of them does not happen.
        for (int i = 0; i < 20; i++) {
            sink = new Sampled[1 << 20];
        }
        sink = null;
    }

    static void exhaustion() {
        for (int length : new int[] {1 << 27, Integer.MAX_VALUE}) {
            try {
                sink = new long[length];
            } catch (OutOfMemoryError expected) {
                sink = null;
            }
        }
    }

    static void virtualThread() throws ReflectiveOperationException, InterruptedException {
        if (Double.parseDouble(System.getProperty("java.specification.version")) < 21) {
            return;
        }
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        type.getMethod("name", String.class).invoke(builder, "virtual");
        Runnable task = Thread::yield;
        ((Thread) type.getMethod("start", Runnable.class).invoke(builder, task)).join();
    }
}
