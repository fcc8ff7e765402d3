import java.nio.ByteBuffer;
import java.nio.channels.Pipe;

/** Has the agent watch a field, beside native methods that are compiled. */
@SuppressWarnings("restricted")
public class Watched {
    static final class Natives {
        static {
            System.load(System.getProperty("natives"));
        }

        /** Reads `value`, after `first` if there is one. */
        static native int read(Watched subject, Runnable first);
    }

    static final class Registered {
        static native int read(Watched subject, Runnable first);
    }

    /** Its field hides that of `Throwable`. */
    @SuppressWarnings("serial")
    static final class Odd extends RuntimeException {
        String detailMessage = "odd";
    }

    int value = 7;
    static Watched subject = new Watched();
    static Object garbage = new Watched[0];
    /** The library registers its native method. */
    static Class<?> unlinked;

    void fail() {
        throw new Odd();
    }

    static void stop() {}

    static void allocate() {
        for (int i = 0; i < 1000; i++) garbage = new Watched[100_000];
    }

    static void read(Runnable first) {
        System.out.print("read " + Natives.read(new Watched(), first) + "\n");
    }

    static void step(String name, Object subject) {
        try {
            Subjects.run(name, subject);
            System.out.print(name + " gave done\n");
        } catch (RuntimeException e) {
            System.out.print(name + " gave " + e.getMessage() + "\n");
        }
    }

    static void blockInTheJdk() throws Exception {
        Pipe pipe = Pipe.open();
        Thread reader = new Thread(() -> {
            try {
                while (true) pipe.source().read(ByteBuffer.allocate(1));
            } catch (java.io.IOException e) {
                throw new AssertionError(e);
            }
        });
        reader.setDaemon(true);
        reader.start();
        for (int seen = 0; seen < 10; Thread.sleep(10)) {
            StackTraceElement[] stack = reader.getStackTrace();
            boolean isThere = stack.length > 0 && stack[0].isNativeMethod() && stack[0].getMethodName().equals("read0");
            seen = isThere ? seen + 1 : 0;
        }
    }

    /** They are virtual where the JDK has such threads. */
    static void startReaders() throws ReflectiveOperationException {
        Runnable reader = () -> {
            for (Watched subject = new Watched(); ; Thread.yield()) {
                for (int i = 0; i < 100; i++) Natives.read(subject, null);
            }
        };
        for (int i = 0; i < 3; i++) {
            try {
                Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, reader);
            } catch (NoSuchMethodException e) {
                Thread thread = new Thread(reader);
                thread.setDaemon(true);
                thread.start();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Thread other = new Thread(() -> {
            while (true) java.util.concurrent.locks.LockSupport.park();
        });
        other.setDaemon(true);
        other.start();
        for (String name : args) {
            switch (name) {
                case "read": read(null); break;
                case "warm":
                    for (int i = 0; i < 10_000; i++) Natives.read(new Watched(), null);
                    break;
                case "watch": step("watch value", other); break;
                case "watch inside": read(() -> step("watch value", other)); break;
                case "follow inside": read(() -> step("follow JDK", null)); break;
                case "register":
                    unlinked = Registered.class;
                    System.load(System.getProperty("natives"));
                    break;
                case "registered":
                    int sum = 0;
                    for (int i = 0; i < 10_000; i++) sum += Registered.read(new Watched(), null);
                    System.out.print("registered read " + sum + "\n");
                    break;
                case "readers": startReaders(); break;
                case "toggle": Subjects.run("toggle value", other); break;
                case "message": case "breakpoint": case "changing": case "following": Subjects.run(name, other); break;
                case "block": blockInTheJdk(); break;
                case "follow":
                    step("follow JDK", null);
                    System.out.print("empty " + new java.util.BitSet().isEmpty() + "\n");
                    break;
                default: throw new IllegalArgumentException(name);
            }
        }
    }
}
