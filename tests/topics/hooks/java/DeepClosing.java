import java.nio.ByteBuffer;

/** Closes an arena while a hook has interrupted a read of it, and is deep in Java. The API differs by JDK. */
public class DeepClosing {
    static volatile AutoCloseable arena;

    static void work(int depth) throws Exception {
        if (depth > 0) {
            work(depth - 1);
        } else if (arena != null) {
            AutoCloseable open = arena;
            arena = null;
            Thread closer = new Thread(() -> {
                try {
                    open.close();
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            });
            closer.start();
            closer.join();
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Thread.currentThread().setName("reader");
        System.out.print("buffer " + ByteBuffer.allocate(4).getInt() + "\n");
        // So large that the C library gives it back to the system.
        long size = 33 << 20;
        Class<?> segments = Class.forName(args[0] + ".MemorySegment");
        Object shared, segment;
        if (args[0].equals("java.lang.foreign")) {
            Class<?> arenas = Class.forName("java.lang.foreign.Arena");
            shared = arenas.getMethod("ofShared").invoke(null);
            segment = arenas.getMethod("allocate", long.class).invoke(shared, size);
        } else {
            Class<?> scopes = Class.forName("jdk.incubator.foreign.ResourceScope");
            shared = scopes.getMethod("newSharedScope").invoke(null);
            segment = segments.getMethod("allocateNative", long.class, scopes).invoke(null, size, shared);
        }
        ByteBuffer view = (ByteBuffer) segments.getMethod("asByteBuffer").invoke(segment);
        arena = (AutoCloseable) shared;
        System.out.print("segment " + view.getInt(0) + "\n");
    }
}
