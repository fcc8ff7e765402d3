/** A virtual thread gets a monitor in compiled code, after it has left its carrier to wait for it. */
public class Remounted {
    static final Object LOCK = new Object();
    static int calls;

    static synchronized void method() {
        calls++;
    }

    static void block() {
        synchronized (LOCK) {
            calls++;
        }
    }

    static void waiting() {
        synchronized (LOCK) {
            try {
                LOCK.wait(1);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static String outcome(Runnable task) {
        try {
            task.run();
            // A stop that was sent again has arrived by the end of a native method.
            Stops.run("nothing", null);
            return "went on";
        } catch (Error e) {
            return "got " + e.getMessage();
        }
    }

    static void contend(String step, String name, Object lock, Runnable task) throws Exception {
        Runnable body = () -> {
            Stops.run(step, null);
            Stops.say(step + ", " + name + ": " + outcome(task));
        };
        Thread thread;
        synchronized (lock) {
            thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
            // While it has a carrier, its text ends with that one's name.
            while (thread.isAlive() && !thread.toString().endsWith("/blocked")) Thread.sleep(1);
        }
        thread.join();
    }

    public static void main(String[] steps) throws Exception {
        for (int i = 0; i < 5000; i++) {
            method();
            block();
        }
        for (String step : steps) {
            if (step.contains("MonitorWait")) {
                contend(step, "wait", new Object(), Remounted::waiting);
            } else {
                contend(step, "method", Remounted.class, Remounted::method);
                contend(step, "block", LOCK, Remounted::block);
            }
        }
    }
}
