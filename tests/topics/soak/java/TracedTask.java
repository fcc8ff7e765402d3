/** A class that stays, and so is woven and restored again and again. */
final class TracedTask {
    private final int number;

    TracedTask(int number) {
        this.number = number;
    }

    long twice() {
        return 2L * number;
    }

    void fail() {
        throw new IllegalStateException(Integer.toString(number));
    }

    /** A virtual thread may come back on another carrier, and the method may be woven anew meanwhile. */
    static void pause() {
        try {
            Thread.sleep(1);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
