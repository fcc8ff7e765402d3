/** Methods of the shapes that a JIT gives up on if their locks or handlers are out of order. */
public class Hot {
    static final Object LOCK = new Object();
    static int cleanups;

    static int plain(int i) { return i % 3 == 0 ? i * 31 : i + cleanups; }

    static synchronized int locked(int i) { return i % 5 == 0 ? i ^ 5 : i + cleanups; }

    static int block(int i) {
        synchronized (LOCK) {
            if (i % 2 == 0) {
                return i;
            }
            synchronized (Hot.class) {
                return plain(i);
            }
        }
    }

    static int guarded(int i) {
        try {
            return 1000 / (i % 100);
        } finally {
            cleanups++;
        }
    }

    static long work() {
        long sum = cleanups = 0;
        for (int i = 0; i < 5_000; i++) {
            try {
                sum += plain(i) + locked(i) + block(i) + guarded(i);
            } catch (ArithmeticException e) {
                sum--;
            }
        }
        return sum + cleanups;
    }
}
