import java.util.ArrayList;
import java.util.List;

/** Runs out of stack and then of heap. As a Java agent, it does so before a later agent's VmInit. */
public class Exhausted {
    /** The agent `trust` acts when this is entered. */
    static void mark() {}

    static void descend() {
        descend();
    }

    public static void premain(String options) {
        mark();
        try {
            descend();
        } catch (StackOverflowError e) {
            System.out.print("survived the stack\n");
        }
        List<long[]> kept = new ArrayList<>(10_000);
        for (int length = 1 << 16; length > 0; length /= 16) {
            try {
                while (true) {
                    kept.add(new long[length]);
                }
            } catch (OutOfMemoryError e) {
                continue;
            }
        }
        mark();
        kept.clear();
        System.out.print("survived the heap\n");
    }

    public static void main(String[] args) {
        try {
            descend();
        } catch (StackOverflowError e) {
            System.out.print("survived in main\n");
        }
    }
}
