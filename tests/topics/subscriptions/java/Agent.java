import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The way to the agent, and to the spy that sees the JVM's switches. */
final class Agent {
    static final int VM_START = 57, CLASS_LOAD = 55, EXCEPTION = 58, METHOD_ENTRY = 65, CONTENDED_ENTER = 75;
    static final int COLLECTION_FINISH = 82, OBJECT_FREE = 83;
    static final boolean HAS_VIRTUAL = Integer.getInteger("jdk") >= 21;

    static final class Ping extends RuntimeException {
        private static final long serialVersionUID = 1;

        Ping() {
            super(null, null, false, false);
        }
    }

    private Agent() {}

    static native void run(String command, Object target);

    static native long count(String what);

    /** How often the event was switched for all threads. */
    static native int flips(int event);

    static native boolean isOnFor(int event, Thread thread);

    static boolean isOn(int event) {
        return flips(event) % 2 == 1;
    }

    static void run(String command) {
        run(command, null);
    }

    static void ping() {
        try {
            throw new Ping();
        } catch (Ping expected) {
            // The listeners have seen it by now.
        }
    }

    static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void collectUntil(BooleanSupplier condition) {
        await(() -> {
            System.gc();
            return condition.getAsBoolean();
        });
    }

    static Thread start(boolean virtual, Runnable task) throws Exception {
        Thread thread = new Thread(task);
        if (virtual) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            thread = (Thread) type.getMethod("unstarted", Runnable.class).invoke(builder, task);
        }
        thread.setName("worker");
        thread.start();
        return thread;
    }
}
