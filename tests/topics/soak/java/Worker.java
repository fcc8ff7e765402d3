import java.util.ArrayList;
import java.util.List;

/** Repeats one step with a pause between, so that a JVM takes a fraction of a core. */
final class Worker extends Thread {
    interface Step {
        void run(int number) throws Exception;
    }

    private static final List<Worker> ALL = new ArrayList<>();

    private final int pauseMillis;
    private final Step step;
    private volatile int done;

    private Worker(String name, int pauseMillis, Step step) {
        super(name);
        this.pauseMillis = pauseMillis;
        this.step = step;
    }

    static void start(String name, int pauseMillis, Step step) {
        Worker worker = new Worker(name, pauseMillis, step);
        ALL.add(worker);
        worker.setDaemon(true);
        worker.start();
    }

    @Override
    public void run() {
        try {
            for (; ; done++) {
                step.run(done);
                sleep(pauseMillis);
            }
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    /** The heartbeat: how many steps each worker has finished. */
    static String counts() {
        StringBuilder counts = new StringBuilder();
        ALL.forEach(worker -> counts.append(' ').append(worker.getName()).append('=').append(worker.done));
        return counts.toString().trim();
    }
}
