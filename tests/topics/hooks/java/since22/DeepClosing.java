import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;

/** Closes an arena while a hook has interrupted a read of it, and is deep in Java. */
public class DeepClosing {
    static volatile Arena arena;

    static void work(int depth) throws InterruptedException {
        if (depth > 0) {
            work(depth - 1);
        } else if (arena != null) {
            Thread closer = new Thread(arena::close);
            arena = null;
            closer.start();
            closer.join();
        }
    }

    public static void main(String[] args) {
        Thread.currentThread().setName("reader");
        System.out.print("buffer " + ByteBuffer.allocate(4).getInt() + "\n");
        Arena shared = Arena.ofShared();
        // So large that the C library gives it back to the system.
        MemorySegment segment = shared.allocate(33 << 20);
        arena = shared;
        System.out.print("segment " + segment.get(ValueLayout.JAVA_INT, 0) + "\n");
    }
}
