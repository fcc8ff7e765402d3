import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;

/** Subscribes in each way. A step prints its topic, the JVM's switch, and who heard of the ping. */
public class Basics {
    public static class Doomed {}

    static class Rewritten {
        static String word() {
            return "word-0";
        }
    }

    public static void main(String[] args) throws Exception {
        Agent.await(() -> !Agent.isOn(Agent.VM_START) && Agent.isOn(Agent.CONTENDED_ENTER));
        System.out.print("start-up flips=" + Agent.flips(Agent.VM_START) + "\n");
        steps("global", "", "drop load", "closure a", "type b", "drop a", "drop b");
        System.out.print("global flips=" + Agent.flips(Agent.EXCEPTION) + "\n");
        steps("manual", "closure a", "enable throws", "drop a", "closure a", "disable throws", "drop a");
        for (String command : new String[] {"type a", "enable waits", "drop a", "disable waits"}) {
            Agent.run(command);
            Object lock = new Agent.Ping();
            synchronized (lock) {
                lock.wait(1);
            }
            Agent.run("show together");
        }
        steps("foreign", "foreign a", "foreign-drop a");
        steps("inside", "relay a", "", "drop heir");
        steps("failing", "panic a", "error b", "closure c", "drop b", "drop c", "drop a");

        Agent.run("collection a");
        Agent.collectUntil(() -> !Agent.isOn(Agent.COLLECTION_FINISH));
        steps("collection", "", "drop deferred");

        Agent.run("latecomer a");
        Agent.run("rewrite word-1>word-2");
        Agent.run("rewrite word-2>word-3");
        System.out.print("rewritten to " + Rewritten.word() + "\n");
        Agent.run("drop a");

        forOneThread(false, "platform");
        if (Agent.HAS_VIRTUAL) {
            forOneThread(true, "virtual");
        }
        parked();
        extensions();
        Agent.await(() -> Agent.count("listeners") == 0);
        System.out.print("strays=" + Agent.count("strays") + "\n");

        Agent.run("too-wide wide", Thread.currentThread());
        System.out.print("wide is on: " + Agent.isOnFor(Agent.EXCEPTION, Thread.currentThread()) + "\n");
        steps("unwilling", "unwilling unwilling");
        Agent.await(() -> Agent.count("listeners") == 0);
    }

    static void steps(String topic, String... commands) {
        for (String command : commands) {
            if (!command.isEmpty()) {
                Agent.run(command);
            }
            Agent.ping();
            Agent.run("show " + topic + (Agent.isOn(Agent.EXCEPTION) ? " on" : " off"));
        }
    }

    static void forOneThread(boolean virtual, String kind) throws Exception {
        Semaphore go = new Semaphore(0);
        Semaphore done = new Semaphore(0);
        Thread chosen = Agent.start(virtual, () -> {
            for (int i = 0; i < 3; i++) {
                done.release();
                go.acquireUninterruptibly();
                Agent.ping();
                Agent.run("show " + kind + (Agent.isOnFor(Agent.EXCEPTION, Thread.currentThread()) ? " on" : " off"));
            }
        });
        done.acquire();
        Agent.run("closure a", chosen);
        Agent.run("type b", chosen);
        Agent.start(virtual, () -> steps(kind, "")).join();
        go.release();
        done.acquire();
        Agent.run("drop a");
        Agent.run("drop b");
        go.release();
        done.acquire();
        Agent.run("closure a", chosen);
        go.release();
        chosen.join();
        // The subscription is still held, so only the thread's end can have dropped the listener.
        Agent.await(() -> Agent.count("listeners") == 0);
        Agent.run("drop a");
        Agent.run("entries " + kind, chosen);
    }

    static void marked() {}

    /** The threads have run long enough to be compiled, and are parked when the subscription is made. */
    static void parked() throws Exception {
        for (boolean each : new boolean[] {false, true}) {
            Semaphore go = new Semaphore(0);
            List<Thread> threads = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                threads.add(Agent.start(Agent.HAS_VIRTUAL, () -> {
                    for (int calls : new int[] {200_000, 10}) {
                        for (int call = 0; call < calls; call++) {
                            marked();
                        }
                        if (calls > 10) {
                            go.acquireUninterruptibly();
                        }
                    }
                }));
            }
            Agent.await(() -> go.getQueueLength() == 8
                    && threads.stream().allMatch(thread -> thread.getState() == Thread.State.WAITING));
            for (int i = 0; i < (each ? 8 : 1); i++) {
                Agent.run("entries e" + i, each ? threads.get(i) : null);
            }
            go.release(8);
            for (Thread thread : threads) {
                thread.join();
            }
            Agent.run("drop e0");
            System.out.print("parked " + Agent.count("notes") + " " + Agent.isOn(Agent.METHOD_ENTRY) + "\n");
            Agent.run("show entries");
        }
    }

    static void extensions() throws Exception {
        Agent.run("mounts mounts");
        Agent.start(Agent.HAS_VIRTUAL, Thread::yield).join();
        Agent.run("drop mounts");
        Agent.start(Agent.HAS_VIRTUAL, Thread::yield).join();
        Agent.run("show mounted");

        Agent.run("unloads a");
        loadDoomed();
        Agent.collectUntil(() -> Agent.count("notes") > 0);
        Agent.run("drop a");
        Agent.run("show classes");
    }

    static void loadDoomed() throws Exception {
        URL[] path = {Basics.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass("Basics$Doomed");
        }
    }
}
