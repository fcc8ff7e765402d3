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

    /** No instruction of the loop can throw, and a collection in the handler would take its numbers for references. */
    static void counting(Object seed) {
        {
            Object a = seed, b = seed;
        }
        try {
            seed.hashCode();
            for (int a = 0x12345678, b = 2; a != 1; ) a += b;
        } catch (RuntimeException stop) {
            System.gc();
        }
    }

    /** Its tables are all of those that HotSpot keeps after the exception table. */
    @Deprecated
    static <T> void before(T seed) throws IllegalStateException, Error {
        for (int a = 0; a != 1; ) a += 2;
        try {
            seed.hashCode();
        } catch (Error e) {
            ranOn++;
        }
    }

    @Deprecated
    static <T> int entered(T seed, int a) throws IllegalStateException, Error {
        try {
            return a + a;
        } catch (RuntimeException e) {
            System.gc();
            return -1;
        }
    }

    /** A thread that has waited for this to be initialized is blocked for a moment, at no monitor of its own. */
    static class Slow {
        static int field;

        static {
            while (!isOver) Thread.yield();
        }
    }

    static void stopInitializing() throws Exception {
        Thread[] threads = new Thread[100];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> {
                for (Slow.field++; ; ) java.util.concurrent.locks.LockSupport.park();
            });
            threads[i].setDaemon(true);
            threads[i].setUncaughtExceptionHandler((thread, stop) -> {});
            threads[i].start();
        }
        Thread.sleep(200);
        isOver = true;
        for (int round = 0; round < 1000; round++) {
            for (Thread thread : threads) {
                if (thread.getState() == Thread.State.BLOCKED && Stops.send(thread)) thread.join();
            }
        }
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

    static void refuse(String name, Runnable task) throws Exception {
        Thread thread = start(name, task);
        Thread.sleep(300);
        Stops.run("stop", thread);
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
                case "before": stopRunning(name, () -> before(name)); break;
                case "counting": refuse(name, () -> counting(name)); break;
                case "native": refuse(name, () -> Stops.run("linger", null)); break;
                case "initializing": stopInitializing(); break;
                case "entered":
                    Stops.run(name, null);
                    Stops.say("entered gave " + entered(name, 1));
                    break;
                default: throw new IllegalArgumentException(name);
            }
        }
        Stops.run("steps", null);
    }
}
