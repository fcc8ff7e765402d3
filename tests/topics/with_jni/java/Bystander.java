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
            System.out.print("caught ".concat(thrown.getClass().getName()).concat("\n"));
        }
        try {
            Array.newInstance(int.class, -1);
        } catch (Throwable thrown) {
            System.out.print("caught ".concat(thrown.getClass().getName()).concat("\n"));
        }
        Thread worker = new Thread("worker");
        worker.start();
        worker.join();
        System.out.print("joined\n");
    }
}
