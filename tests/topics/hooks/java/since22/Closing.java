import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.atomic.AtomicInteger;

/** Closes arenas while another thread reads them, which Java allows. */
public class Closing {
    static volatile MemorySegment segment;
    static final AtomicInteger reads = new AtomicInteger(), refusals = new AtomicInteger();

    public static void main(String[] args) {
        Thread.ofPlatform().daemon().start(() -> {
            while (true) {
                try {
                    MemorySegment own = segment;
                    if (own != null) reads.addAndGet(own.get(ValueLayout.JAVA_INT, 0) + 1);
                } catch (IllegalStateException e) {
                    refusals.incrementAndGet();
                }
            }
        });
        for (int round = 0; round < 20; round++) {
            try (Arena arena = Arena.ofShared()) {
                // So large that the C library gives it back to the system.
                segment = arena.allocate(33 << 20);
                for (int before = reads.get(); reads.get() < before + 10; ) Thread.yield();
            }
            for (int before = refusals.get(); refusals.get() == before; ) Thread.yield();
        }
        System.out.print("closed all\n");
    }
}
