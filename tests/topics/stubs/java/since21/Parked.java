import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;

/** Starts the tracing while its virtual threads are parked inside the traced method. Each then calls it again. */
public class Parked implements Runnable {
    static void traced(CountDownLatch arrived, CountDownLatch gate) throws InterruptedException {
        arrived.countDown();
        Thread.yield();
        gate.await();
    }

    @Override
    public void run() {
        int threads = Integer.getInteger("threads");
        var parked = new CountDownLatch(threads);
        var gate = new CountDownLatch(1);
        var inside = new CountDownLatch(threads);
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < threads; i++) {
                executor.submit(() -> {
                    traced(parked, gate);
                    traced(inside, inside);
                    return null;
                });
            }
            parked.await();
            Script.tell(System.getProperty("command"));
            gate.countDown();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        Script.result(inside.getCount());
    }
}
