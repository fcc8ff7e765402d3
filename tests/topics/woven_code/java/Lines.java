import java.util.function.Function;

/** Methods that end on several lines, and one that has bridges. The tests know these lines' numbers. */
public class Lines implements Function<String, String> {
    static int pick(int x, int[] values) {
        if (x == 0) {
            return 10 / x;
        }
        if (x == 1) {
            return 1;
        }
        int value = values[x];
        if (value == 0) {
            throw new IllegalStateException();
        }
        return value;
    }

    @Override
    public String apply(String text) {
        return text;
    }

    public static void main(String[] args) {
        for (int x = 0; x < 5; x++) {
            try {
                pick(x, new int[] {0, 0, 0, 3});
            } catch (RuntimeException expected) {
                continue;
            }
        }
        Function<String, String> function = new Lines();
        function.apply("");
    }
}
