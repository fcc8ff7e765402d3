/** Something for each of the `exceptions`, `locals` and `contention` examples to report. */
public class Samples {
    static final class Ledger {}

    public static void main(String[] args) throws Exception {
        try {
            price("tea", 3, null);
        } catch (IllegalStateException expected) {
            contend(new Ledger());
        }
    }

    static void price(String item, int count, int[] discounts) {
        double total = count * 1.5;
        throw new IllegalStateException(item + " costs " + total);
    }

    static void contend(Ledger ledger) throws Exception {
        Thread other = new Thread(() -> book(ledger));
        synchronized (ledger) {
            other.start();
            while (other.getState() != Thread.State.BLOCKED || !isBooking(other)) Thread.yield();
        }
        other.join();
    }

    static boolean isBooking(Thread thread) {
        StackTraceElement[] frames = thread.getStackTrace();
        return frames.length > 0 && frames[0].getMethodName().equals("book");
    }

    static void book(Ledger ledger) {
        synchronized (ledger) { ledger.hashCode(); }
    }
}
