import java.util.concurrent.CountDownLatch;

/** Has a thread that is older than what the agent does when `cue` starts. */
public class Switching {
    static void late() {}

    public static void main(String[] args) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        CountDownLatch done = new CountDownLatch(1);
        Thread older = new Thread(() -> {
            started.countDown();
            try {
                done.await();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            late();
        });
        older.start();
        started.await();
        Thread cue = new Thread("cue");
        cue.start();
        cue.join();
        done.countDown();
    }
}
