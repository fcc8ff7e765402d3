import java.lang.reflect.Array;

/** Throws and catches exceptions of its own, and says which ones it got. */
public class Bystander {
    static class Late {
        static void fail() { throw new IllegalStateException(); }
    }

    public static void main(String[] args) throws InterruptedException {
        try {
            Late.fail();
        } catch (Throwable thrown) {
            System.out.println("caught ".concat(thrown.getClass().getName()));
        }
        try {
            System.out.println(Array.newInstance(int.class, -1));
        } catch (Throwable thrown) {
            System.out.println("caught ".concat(thrown.getClass().getName()));
        }
        Thread worker = new Thread("worker");
        worker.start();
        worker.join();
        System.out.println("joined");
    }
}
