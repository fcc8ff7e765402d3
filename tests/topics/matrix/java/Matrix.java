import java.util.ArrayList;
import java.util.List;

/** Keeps victims and a collector running until the agent has been through every column. */
public class Matrix {
    static volatile String pending = "";
    /** All Java crawls then, so the other victims rest. */
    static volatile boolean isFollowing;

    /** A victim thread, which is replaced when the agent has ended it. */
    static class Post {
        final String task;
        final String subject;
        final boolean isVirtual;
        Thread thread;

        Post(String task, String subject, boolean isVirtual) {
            this.task = task;
            this.subject = subject;
            this.isVirtual = isVirtual;
        }

        void fill() throws ReflectiveOperationException {
            if (thread == null || !thread.isAlive()) {
                Victim victim = new Victim(task);
                thread = isVirtual ? Threads.virtual("virtual victim", victim) : Threads.platform("victim", victim);
                offerThread(subject, Threads.started(thread), false);
            }
        }
    }

    static native void offerThread(String name, Thread thread, boolean isWeak);

    static native void offerClass(String name, Class<?> type, boolean isWeak);

    static native void offerObject(String name, Object object, boolean isWeak);

    static native void begin(Throwable stop);

    /** Turns on the interpreter's events for the current thread. */
    static native void stepThrough();

    /** Runs cells in a native method. */
    static native void visit();

    /** The columns that have cells left. */
    static native String nextRound();

    /** Whether only the columns that need the interpreter have cells left. */
    static native boolean isTimeToFollow();

    /** Runs those for up to a few seconds. */
    static native void follow();

    /** Ends the process, if the agent is to do that. */
    static native void finish();

    static boolean needs(String column) {
        return pending.contains(column);
    }

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, stop) -> {
            if (!thread.getName().endsWith("victim")) {
                stop.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        Subjects.offer();
        warmUp();
        List<Post> posts = posts();
        for (Post post : posts) {
            post.fill();
        }
        Thread collector = Threads.started(Threads.platform("collector", Matrix::collect));
        begin(new IllegalStateException("stopped"));
        System.out.print("begun: " + nextRound() + "\n");
        while (!(pending = nextRound()).isEmpty()) {
            for (Post post : posts) {
                post.fill();
            }
            for (int i = 0; i < 4 && Threads.HAS_VIRTUAL; i++) {
                offerThread("short-lived-virtual", Threads.started(Threads.virtual("brief", Thread::yield)), false);
            }
            isFollowing = isTimeToFollow();
            Threads.pause(40);
            if (isFollowing) {
                follow();
            }
        }
        isFollowing = false;
        // The victims run on into the JVM's end.
        collector.setName("finished");
        while (collector.isAlive()) {
            Threads.pause(1);
        }
        finish();
    }

    /** A stop in a class's initializer would break that class for good. */
    static void warmUp() {
        for (String task : new String[] {"threads", "monitors", "allocations", "followed"}) {
            try {
                VictimProvoker.provoke(task);
                VictimProvoker.compileElsewhere();
            } catch (Exception interrupted) {
                Victim.sink = interrupted;
            }
        }
    }

    static List<Post> posts() {
        List<Post> posts = new ArrayList<>();
        for (String task : new String[] {"interpreted", "compiled", "stepped", "classes", "threads", "allocations"}) {
            posts.add(new Post(task, task + "-victim", false));
        }
        posts.add(new Post("monitors", "contending-thread", false));
        posts.add(new Post("monitors", "contending-thread", false));
        posts.add(new Post("followed", "followed-victim", false));
        if (Threads.HAS_VIRTUAL) {
            posts.add(new Post("stepped", "virtual-victim", true));
            posts.add(new Post("monitors", "contending-virtual", true));
            posts.add(new Post("allocations", "allocating-virtual", true));
        }
        return posts;
    }

    static void collect() {
        while (Thread.currentThread().getName().equals("collector")) {
            System.gc();
            Threads.pause(100);
        }
    }
}
