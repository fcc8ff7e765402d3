import java.util.function.IntUnaryOperator;

/** Each of many short-lived loaders defines this class. */
public final class TracedPlugin implements IntUnaryOperator {
    @Override
    public int applyAsInt(int turns) {
        int sum = 0;
        for (int i = 0; i < turns; i++) {
            sum = Integer.sum(sum, i);
        }
        return sum;
    }
}
