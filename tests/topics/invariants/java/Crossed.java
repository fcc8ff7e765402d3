import java.util.concurrent.CyclicBarrier;

/** Two threads, on each of which one agent changes a class that is not linked yet, while the other agent looks on. */
public class Crossed {
    static class Base {}

    static class LeftChild extends Base {}

    static class RightChild extends Base {}

    static class Left {
        static Base loadsWhenLinked() {
            return new LeftChild();
        }
    }

    static class Right {
        static Base loadsWhenLinked() {
            return new RightChild();
        }
    }

    static class Late {
        static void call() {}
    }

    static final CyclicBarrier BOTH = new CyclicBarrier(2);
    static int finished;

    static void meet() throws Exception {
        BOTH.await();
    }

    static synchronized void finish() {
        finished++;
    }

    public static void main(String[] args) throws InterruptedException {
        Late.call();
        Thread[] threads = {new Thread(Left.class.getName()), new Thread(Right.class.getName())};
        for (Thread thread : threads) {
            thread.start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        while (finished < 2) {
            Late.call();
            Thread.sleep(1);
        }
        System.out.print("finished\n");
    }
}
