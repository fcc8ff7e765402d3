/** Threads that are stopped in compiled code, from which they would run on. Runs the cases that are named. */
public class Moving {
    static final Object LOCK = new Object();
    static volatile boolean isOver;
    static int ranOn;

    static void block() {
        synchronized (LOCK) {
            ranOn++;
        }
    }

    static synchronized void method() {
        ranOn++;
    }

    static void spin() {
        while (!isOver) {}
        ranOn++;
    }

    static void idle() {
        while (true) {}
    }

    /** Matching this takes years, in the JDK's code. */
    static void match() {
        new String(new char[80]).matches("(.*){40}x");
    }

    static Thread start(String name, Runnable task) throws Exception {
        ranOn = 0;
        Thread thread = new Thread(() -> {
            try {
                task.run();
                Stops.say(name + " went on");
            } catch (RuntimeException stop) {
                Stops.say(name + " got " + stop + " and ran on " + ranOn);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void stopBlocked(String name, Object lock, Runnable task) throws Exception {
        for (int i = 0; i < 50_000; i++) task.run();
        Thread thread;
        synchronized (lock) {
            thread = start(name, task);
            while (thread.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            Stops.run("stop", thread);
            System.gc();
        }
        thread.join();
        // The thread has not kept the lock.
        task.run();
    }

    static void stopRunning(String name, Runnable task) throws Exception {
        Thread thread = start(name, task);
        Thread.sleep(300);
        Stops.run("stop", thread);
        isOver = true;
        thread.join();
        isOver = false;
    }

    public static void main(String[] names) throws Exception {
        for (String name : names) {
            switch (name) {
                case "block": stopBlocked(name, LOCK, Moving::block); break;
                case "method": stopBlocked(name, Moving.class, Moving::method); break;
                case "nested": stopBlocked(name, LOCK, () -> Stops.run("call", (Runnable) Moving::block)); break;
                case "spin": stopRunning(name, Moving::spin); break;
                case "idle": stopRunning(name, Moving::idle); break;
                case "match": stopRunning(name, Moving::match); break;
                default: throw new IllegalArgumentException(name);
            }
        }
        Stops.run("steps", null);
    }
}
