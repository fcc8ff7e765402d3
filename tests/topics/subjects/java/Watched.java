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

    int value = 7;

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
