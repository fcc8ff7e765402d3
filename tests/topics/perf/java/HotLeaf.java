import java.util.Arrays;

/**
 * Spends its time in a leaf that is inlined. There the compiler makes one call into a loop of its own, which has a
 * single inline record: if a record were taken to start its range, the caller would get the blame.
 */
public class HotLeaf {
    static volatile int sink;

    static boolean leaf(char[] left, char[] right) {
        return Arrays.equals(left, right);
    }

    static void caller(char[] left, char[] right) {
        sink++;
        if (leaf(left, right)) sink++;
    }

    public static void main(String[] args) {
        char[] small = new char[1];
        char[] left = new char[100000];
        char[] right = new char[100000];
        for (int i = 0; i < 50000; i++) caller(small, small.clone());
        for (int i = 0; i < 200000; i++) caller(left, right);
    }
}
