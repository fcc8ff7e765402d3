import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Subscribes and unsubscribes while other threads cause the events, and collections run. */
public class Races {
    static final List<Thread> THREADS = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(3);
        });
        dispatch();
        owners();
        System.out.print("strays=" + Agent.count("strays") + "\n");
    }

    static void dispatch() throws Exception {
        AtomicLong pings = new AtomicLong();
        AtomicLong churns = new AtomicLong();
        Agent.run("race steady");
        for (boolean virtual : new boolean[] {false, Agent.HAS_VIRTUAL}) {
            Thread pinger = repeat(virtual, () -> {
                Agent.ping();
                pings.incrementAndGet();
            });
            repeat(virtual, () -> {
                Agent.run("race churn", churns.incrementAndGet() % 2 == 0 ? pinger : null);
            }, 0);
        }
        repeat(false, () -> Agent.run("race foreign"), 0);
        repeat(false, Races::collect, 0);
        Agent.await(() -> churns.get() > 2000 && Agent.count("passing") > 500 && Agent.flips(Agent.CLASS_LOAD) > 100);
        finish();
        Agent.run("drop steady");
        Agent.await(() -> Agent.count("listeners") == 0);
        System.out.print("pings=" + pings + "\nsteady=" + Agent.count("steady") + "\n");
        System.out.print("left on: " + (Agent.isOn(Agent.EXCEPTION) || Agent.isOn(Agent.CLASS_LOAD)) + "\n");
    }

    static void owners() throws Exception {
        List<WeakReference<Object>> owned = new ArrayList<>();
        Agent.run("own first", new Object());
        repeat(false, () -> Agent.run("tag", new Object()));
        repeat(false, () -> Agent.run("tag", new Object()));
        repeat(false, Races::collect);
        Agent.run("drop first");
        while (owned.size() < 200 || Agent.count("freed") < 2000) {
            Object object = new Object();
            owned.add(new WeakReference<>(object));
            Agent.run("own a", object);
            Agent.run("own quitter", object);
            LockSupport.parkNanos(1_000_000);
            Agent.run("drop a");
        }
        finish();
        Agent.run("drop quitter");
        // From JDK 17 on, turning it off could stop the JVM for good.
        boolean staysOn = Integer.getInteger("jdk") >= 17;
        Agent.await(() -> Agent.count("listeners") == 0 && Agent.isOn(Agent.OBJECT_FREE) == staysOn);
        // Making a reference deletes those that were dropped.
        Agent.run("own last", new Object());
        Agent.collectUntil(() -> owned.stream().allMatch(reference -> reference.get() == null));
        System.out.print("released=" + owned.size() + "\n");
    }

    static void collect() {
        System.gc();
        LockSupport.parkNanos(20_000_000);
    }

    static Thread repeat(boolean virtual, Runnable task) throws Exception {
        return repeat(virtual, task, THREADS.size());
    }

    /** Threads are ended in the order of their places, so a subscriber can end before its target. */
    static Thread repeat(boolean virtual, Runnable task, int place) throws Exception {
        Thread thread = Agent.start(virtual, () -> {
            while (!Thread.currentThread().isInterrupted()) {
                task.run();
                Thread.yield();
            }
        });
        THREADS.add(place, thread);
        return thread;
    }

    static void finish() throws Exception {
        for (Thread thread : THREADS) {
            thread.interrupt();
            thread.join();
        }
        THREADS.clear();
    }
}
