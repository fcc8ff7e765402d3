import java.util.concurrent.CountDownLatch;

/** Exits with 7 while daemon threads throw, start and end. */
public class Storm extends Thread {
    private static final CountDownLatch BUSY = new CountDownLatch(3);

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 3; i++) {
            Thread thread = new Storm();
            thread.setDaemon(true);
            thread.start();
        }
        BUSY.await();
        System.exit(7);
    }

    /** Each thread hands over to a new one. */
    @Override
    public void run() {
        for (int i = 0; i < 20; i++) {
            Signal.send("storm");
        }
        new Storm().start();
        BUSY.countDown();
    }
}
