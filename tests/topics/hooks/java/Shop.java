import java.util.function.IntSupplier;

/** Its lines are selected by number. */
class Shop {
    static int price(String item, int count) {
        int total = count * 3;
        long orderId = 7;
        // The next line is 9.
        return total + (int) orderId;
    }

    static int nested(int[] counts) {
        int sum = 0;
        for (int count : counts) {
            IntSupplier twice = () -> 2 * count;
            sum += Math.max(
                    twice.getAsInt(),
                    0);
        }
        return sum;
    }

    static class Till {
        final Object lock = new Object();

        int open(Object key, boolean fails) {
            try {
                synchronized (lock) {
                    if (fails) throw new IllegalStateException();
                }
            } finally {
                key = "closed";
            }
            return 1;
        }
    }
}
