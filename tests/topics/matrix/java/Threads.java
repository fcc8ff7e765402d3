import java.lang.reflect.Method;

/** Makes the workload's threads, which are daemons. */
class Threads {
    static final int JDK = Integer.parseInt(System.getProperty("java.specification.version").replace("1.", ""));
    static final boolean HAS_VIRTUAL = JDK >= 21;

    static Thread platform(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    static Thread virtual(String name, Runnable task) throws ReflectiveOperationException {
        Method unstarted = Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class);
        Thread thread = (Thread) unstarted.invoke(Thread.class.getMethod("ofVirtual").invoke(null), task);
        thread.setName(name);
        return thread;
    }

    static Thread started(Thread thread) {
        thread.start();
        return thread;
    }

    static Thread ended(Thread thread) {
        thread.start();
        while (thread.isAlive()) {
            pause(1);
        }
        return thread;
    }

    /** The agent interrupts any thread. */
    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException tolerated) {
            Thread.yield();
        }
    }
}
