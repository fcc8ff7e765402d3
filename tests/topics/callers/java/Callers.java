import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.PrivilegedAction;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.zip.Deflater;

/** Calls in the ways that HotSpot cannot repeat, and waits where a frame is not on a stack. */
public class Callers {
    static native void run(String step, Object subject);

    static final PrivilegedAction<Object> ACTION = Object::new;

    static int calls;
    /** The agent stops the thread that first writes to this. */
    static int cue;

    static void popped() {
        calls++;
        Thread.yield();
        cue = 1;
    }

    static void poppedWith(Object argument) {
        calls++;
        cue = 1;
    }

    static synchronized void poppedLocked(Object argument) {
        calls++;
        cue = 1;
    }

    static Deflater deflater;
    static java.io.InputStream stream;

    static void unzip() throws IOException {
        java.io.File file = java.io.File.createTempFile("callers", ".zip");
        try (java.util.zip.ZipOutputStream output = new java.util.zip.ZipOutputStream(new FileOutputStream(file))) {
            java.util.zip.ZipEntry entry = new java.util.zip.ZipEntry("stored");
            entry.setMethod(java.util.zip.ZipEntry.STORED);
            entry.setSize(0);
            entry.setCrc(0);
            output.putNextEntry(entry);
        }
        try (java.util.zip.ZipFile zip = new java.util.zip.ZipFile(file)) {
            stream = zip.getInputStream(zip.getEntry("stored"));
            Thread.currentThread().setName("io");
            calls += stream.read();
            Thread.currentThread().setName("main");
        } finally {
            file.delete();
        }
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
            case "property":
                try {
                    System.getProperty("any");
                } catch (IllegalStateException e) {
                    System.out.print("caught\n");
                }
                return;
            case "compress":
                compress();
                return;
            case "buffers":
                for (int i = 0; i < 3; i++) {
                    ByteBuffer.allocateDirect(1 << 20);
                }
                return;
            case "task":
                Class<?> cleaner = Class.forName("sun.misc.Cleaner");
                Object own = cleaner.getMethod("create", Object.class, Runnable.class).invoke(null, args, (Runnable) Callers::cleanUp);
                cleaner.getMethod("clean").invoke(own);
                return;
            case "io":
                useInternals();
                return;
            case "deflate":
                useInternals();
                deflater = new Deflater();
                Thread.currentThread().setName("io");
                deflater.deflate(new byte[8]);
                Thread.currentThread().setName("main");
                return;
            case "unzip":
                unzip();
                return;
            case "library":
                String absent = new java.io.File("absent").getAbsolutePath();
                Thread.currentThread().setName("io");
                try {
                    System.load(absent);
                } catch (UnsatisfiedLinkError e) {
                    calls += new InternalError("made").hashCode();
                }
                Thread.currentThread().setName("main");
                return;
            case "carrying":
                inspectCarrier();
                return;
            case "waiting":
                inspectWaiting();
                return;
            case "contending":
                contend();
                return;
            case "plain":
                popped();
                break;
            case "argument":
                poppedWith(args);
                break;
            case "locked":
                poppedLocked(args);
                break;
            case "handle":
                MethodHandles.lookup().findStatic(Callers.class, "popped", MethodType.methodType(void.class)).invokeExact();
                break;
            default:
                startVirtual(Callers::popped).join();
        }
        System.out.print("calls " + calls + "\n");
    }

    public static void premain(String options) {
        cleanUp();
    }

    /** The second write frees the thread's native array, and only then stores a larger one in a `ThreadLocal`. */
    static void useInternals() throws IOException {
        File file = new File("gathered");
        try (FileChannel channel = new FileOutputStream(file).getChannel()) {
            ByteBuffer empty = ByteBuffer.allocateDirect(0);
            channel.write(new ByteBuffer[] {empty});
            Thread.currentThread().setName("io");
            channel.write(new ByteBuffer[] {empty, empty});
        }
        try {
            file.toURI().toURL().openStream().close();
        } catch (IllegalStateException e) {
            System.out.print("caught\n");
        }
        Thread.currentThread().setName("main");
    }

    static void cleanUp() {
        calls++;
    }

    static void compress() {
        try {
            new Deflater().end();
        } catch (IllegalStateException e) {
            System.out.print("caught\n");
        }
    }

    static void inspectCarrier() throws Exception {
        AtomicBoolean isRunning = new AtomicBoolean();
        Thread thread = startVirtual(() -> {
            isRunning.set(true);
            while (isRunning.get()) {}
        });
        while (!isRunning.get()) {
            Thread.sleep(1);
        }
        run("carrier", thread);
        isRunning.set(false);
        thread.join();
    }

    static void inspectWaiting() throws Exception {
        AtomicBoolean isDone = new AtomicBoolean();
        Thread thread = startVirtual(() -> {
            synchronized (isDone) {
                try {
                    while (!isDone.get()) {
                        isDone.wait();
                    }
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
        });
        while (thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        run("inspect", thread);
        synchronized (isDone) {
            isDone.set(true);
            isDone.notify();
        }
        thread.join();
    }

    static void contend() throws Exception {
        AtomicBoolean isDone = new AtomicBoolean();
        Thread thread;
        synchronized (isDone) {
            thread = startVirtual(() -> {
                synchronized (isDone) {
                    isDone.set(true);
                }
            });
            while (thread.getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
        }
        thread.join();
    }

    static Thread startVirtual(Runnable task) throws ReflectiveOperationException {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }
}
