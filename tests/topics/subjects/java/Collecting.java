import java.lang.ref.Reference;
import java.lang.reflect.Field;

/** On JDK 8, a thread waits for the collector's lock in the middle of taking a new allocation buffer. */
public class Collecting {
    static volatile boolean isOver;
    static Object kept;

    /** Later JDKs have no such lock, and the thread waits for an ordinary one. */
    static Object lock(Object ordinary) throws IllegalAccessException {
        try {
            Field field = Reference.class.getDeclaredField("lock");
            field.setAccessible(true);
            return field.get(null);
        } catch (NoSuchFieldException gone) {
            return ordinary;
        }
    }

    public static void main(String[] args) throws Exception {
        Object ordinary = new Object();
        Thread worker = new Thread(() -> {
            Subjects.run("contended", null);
            synchronized (ordinary) {
                while (!isOver) kept = new long[] {-1, -1, -1};
            }
        });
        synchronized (lock(ordinary)) {
            worker.start();
            while (worker.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            // The worker then leaves out its own collection.
            System.gc();
            isOver = true;
        }
        worker.join();
        System.gc();
        System.out.print("collected\n");
    }
}
