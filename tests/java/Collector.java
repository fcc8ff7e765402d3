import java.io.IOException;

/** Keeps a program alive for events that follow a garbage collection after an unknown delay. */
final class Collector {
    private Collector() {}

    interface Task {
        void run() throws Exception;
    }

    /** Runs the task and then a collection, again and again. */
    static void collectUntilInputEnds(Task task) throws Exception {
        Thread reader = new Thread(Collector::drainInput, "reader");
        reader.start();
        do {
            task.run();
            reader.join(50);
            System.gc();
        } while (reader.isAlive());
    }

    private static void drainInput() {
        try {
            while (System.in.read() >= 0) {
                continue;
            }
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
