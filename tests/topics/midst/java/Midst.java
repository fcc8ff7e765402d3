import java.lang.management.ManagementFactory;

/** Calls that come in the midst of the JVM's own work. Runs the case that is named. */
public class Midst {
    static final class Node implements Cloneable {
        Object copy() throws CloneNotSupportedException {
            return clone();
        }

        int value() {
            return value;
        }

        /** Tells whether it has been filled. */
        synchronized void take() {
            System.out.print("taken: " + value + "\n");
            isOver = true;
        }

        int value;
        long a, b, c, d, e, f, g, h;
    }

    static class Padding {
        long a, b, c, d, e, f, g, h, i, j, k;
        int l;
    }

    /** Its fields have the offsets at which each JDK begins the static ones. */
    static final class Large extends Padding {
        static long wide;
        int m, n, o, p, q, r, s, t;

        static void clear(Large large, int index) {
            switch (index) {
                case 0: large.m = 0; break;
                case 1: large.n = 0; break;
                case 2: large.o = 0; break;
                case 3: large.p = 0; break;
                case 4: large.q = 0; break;
                case 5: large.r = 0; break;
                case 6: large.s = 0; break;
                default: large.t = 0;
            }
        }
    }

    static void writeThroughNull(String step) {
        run(step, new Large().getClass());
        for (int i = 0; i < 8; i++) {
            try {
                Large.clear(null, i);
            } catch (NullPointerException expected) {
                sum++;
            }
        }
    }

    static final Object LOCK = new Object();
    static final Node KEPT = new Node();
    static volatile boolean isSlow, isOver;
    static volatile int sum;

    static native void run(String step, Object subject);

    static Thread start(Runnable body) {
        Thread thread = new Thread(body);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void pause() {
        if (isSlow) sleep(5);
    }

    /** C2 does without the object. */
    static int withNode(int value) {
        Node node = new Node();
        node.value = value;
        pause();
        return node.value;
    }

    /** C2 does without the object, and without the branch that it has not seen. */
    static int rarely(int value, boolean isRare) {
        Node node = new Node();
        node.value = value;
        return isRare ? node.value * 3 : node.value;
    }

    static void deoptimize() {
        for (int i = 0; i < 200_000; i++) sum += rarely(i, false);
        run("Midst$Node", null);
        reachNextSample();
        sum += rarely(5, true) + new Node().hashCode();
    }

    /** Its constant needs an `Object[]` when it is linked. */
    static class Linked {
        static String name() {
            return "linked";
        }
    }

    static void link() throws Exception {
        Class.forName("Midst$Linked", false, Midst.class.getClassLoader());
        java.util.Arrays.copyOf(new Object[1], 2);
        run("java.lang.Object[]", null);
        reachNextSample();
        sum += Linked.name().length() + java.util.Arrays.copyOf(new Object[1], 2).length;
        run("rest", null);
    }

    static void linkInHandler(Object none) throws Exception {
        sum += new NullPointerException().hashCode();
        Class<?> linked = Linked.class;
        run("nest", null);
        reachNextSample();
        run("catch", linked);
        try {
            sum += none.hashCode();
        } catch (NullPointerException expected) {
            sum++;
        }
    }

    static volatile Object sink;

    /** C2 has an intrinsic for the copies. */
    static void copyList(java.util.List<Object> list, int count) {
        for (int i = 0; i < count; i++) sink = new java.util.ArrayList<>(list);
    }

    static void copyLists() {
        java.util.List<Object> list = java.util.Arrays.asList(new Object[9]);
        for (int i = 0; i < 20_000; i++) copyList(list, 10);
        run("java.lang.Object[]", null);
        reachNextSample();
        copyList(list, 10);
        run("rest", null);
    }

    /** The monitor is held when a wait on it ends, and then when it is entered. */
    static void contend() throws Exception {
        Thread main = Thread.currentThread();
        Runnable hold = () -> {
            synchronized (KEPT) {
                isOver = true;
                while (main.getState() != Thread.State.BLOCKED) sleep(1);
                sleep(50);
            }
        };
        synchronized (KEPT) {
            run("contend", null);
            start(hold);
            while (!isOver) KEPT.wait(20);
        }
        isOver = false;
        start(hold);
        while (!isOver) sleep(1);
        synchronized (KEPT) {
            sum++;
        }
    }

    public static class Absent {}

    /** Before it compiles the loop, the JVM loads the parameter's class. */
    public static class Looping implements Runnable {
        static void loop(Absent unused) {
            try {
                for (int i = 0; i < 1_000_000; i++) {}
            } catch (Throwable e) {
                System.gc();
            }
        }

        @Override
        public void run() {
            loop(null);
        }
    }

    /** Each loader has a class of its own, until the last finds no room. */
    static void fillMetaspace() throws Exception {
        java.util.List<Class<?>> classes = new java.util.ArrayList<>();
        classes.add(new Stopping().loadClass("Midst$Looping"));
        run("metaspace", null);
        try {
            while (true) classes.add(new Stopping().loadClass("Midst$Looping"));
        } catch (OutOfMemoryError full) {
            classes.clear();
        }
    }

    static class Stopping extends ClassLoader {
        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (name.equals("Midst$Absent")) run("stop", new Error());
            if (!name.equals("Midst$Looping")) return super.loadClass(name);
            try (java.io.InputStream file = Midst.class.getResourceAsStream(name + ".class")) {
                byte[] bytes = new byte[1 << 12];
                return defineClass(name, bytes, 0, file.read(bytes));
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    /** A new interval holds from then on. */
    static void reachNextSample() {
        for (int i = 0; i < 10; i++) sum += new byte[1 << 20].hashCode();
    }

    static void unwind() {
        throw new IllegalStateException();
    }

    static synchronized void locking() {}

    static synchronized void catching() {
        try {
            pause();
        } catch (Error e) {
            throw new AssertionError("has its lock: " + Thread.holdsLock(Midst.class));
        }
    }

    static Object inBlock() {
        synchronized (LOCK) {
            pause();
            return LOCK;
        }
    }

    static void fillHeap() {
        run("full", Midst.class);
        try {
            for (Object[] chain = null; ; ) chain = new Object[] {chain};
        } catch (OutOfMemoryError full) {
            return;
        }
    }

    static Object[] filling;

    static void attachToFullHeap() {
        String attach = "attach";
        run("exhausted", null);
        for (int size = 1 << 16; size > 0; size /= 4) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = filling;
                    filling = link;
                }
            } catch (OutOfMemoryError full) {
                sum++;
            }
        }
        run(attach, null);
        run(attach, null);
        filling = null;
    }

    static void walkPastRemovedObjects() {
        for (int i = 0; i < 200_000; i++) {
            isSlow = i % 50_000 == 1;
            withNode(i);
        }
        isSlow = true;
        for (int i = 0; i < 3; i++) start(() -> { while (true) sum += withNode(sum); });
        run("sample", null);
        reachNextSample();
        for (int i = 0; i < 20; i++) {
            run("walk", null);
            sleep(10);
        }
    }

    static void outliveOwner() throws Exception {
        start(() -> run("forget", null)).join();
        start(() -> run("forget", null));
        for (int i = 0; i < 20; i++) {
            ManagementFactory.getThreadMXBean().findDeadlockedThreads();
            sleep(5);
        }
    }

    /** Each of three threads takes the step on short-lived ones. */
    static void raceWithEnds(String step, int rounds, int longest) throws Exception {
        Thread[] racers = new Thread[3];
        for (int i = 0; i < racers.length; i++) {
            racers[i] = start(() -> {
                for (int round = 0; round < rounds; round++) {
                    int length = round * 37 % longest;
                    run(step, start(() -> {
                        synchronized (LOCK) {
                            for (int n = 0; n < length; n++) sum++;
                        }
                        Thread.yield();
                    }));
                }
            });
        }
        for (Thread racer : racers) racer.join();
    }

    static void recurse(int depth) throws Exception {
        if (depth > 0) recurse(depth - 1);
        else run("depth", Thread.currentThread());
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "waited":
                run("waited", null);
                synchronized (LOCK) {
                    LOCK.wait(1);
                }
                break;
            case "bind":
                run("bind", null);
                new java.util.zip.Adler32().update(1);
                break;
            case "select":
                run("select", null);
                java.util.zip.Adler32 checksum = new java.util.zip.Adler32();
                checksum.update(1);
                while (!Boolean.getBoolean("woven")) {
                    sum += (int) checksum.getValue();
                    sleep(1);
                }
                System.out.print("woven\n");
                break;
            case "array":
                run("array", null);
                reachNextSample();
                sum += java.lang.reflect.Array.newInstance(Midst.class, 0).hashCode();
                break;
            case "unwind":
                run("unwind", null);
                try {
                    unwind();
                } catch (IllegalStateException expected) {
                    sum++;
                }
                break;
            case "locked": run("locked", Midst.class); locking(); catching(); break;
            case "block": run("block", Midst.class); inBlock(); break;
            case "suspend":
                Thread notifier = start(() -> { while (true) run("notify", null); });
                start(() -> { while (true) run("wait", null); });
                for (int i = 0; i < 2000; i++) run("suspend", notifier);
                break;
            case "twice":
                run("resume", start(() -> run("park", Thread.currentThread())));
                sleep(100);
                break;
            case "early": break;
            case "attach": attachToFullHeap(); break;
            case "all": run("all", new byte[600_000]); break;
            case "weak": run("weak", null); break;
            case "deoptimize": deoptimize(); break;
            case "compile": ((Runnable) new Stopping().loadClass("Midst$Looping").getConstructor().newInstance()).run(); break;
            case "misjudge": run("misjudge", null); link(); break;
            case "link": link(); break;
            case "contend": contend(); break;
            case "clone":
                run("Midst$Node", null);
                reachNextSample();
                sum += KEPT.copy().hashCode();
                break;
            case "share":
                KEPT.value = 7;
                run("share", null);
                reachNextSample();
                Object copy = KEPT.copy();
                while (!isOver) sleep(1);
                sum += copy.hashCode();
                break;
            case "watch":
                run("watch", Class.forName("Midst$Node"));
                for (int i = 0; i < 10; i++) sum += KEPT.value();
                break;
            case "watch writes":
            case "follow writes": writeThroughNull(args[0]); break;
            case "nest": linkInHandler(null); break;
            case "copy": copyLists(); break;
            case "index":
                int[] none = {};
                run("java.lang.Object[]", null);
                reachNextSample();
                try {
                    sum += none[sum & 1];
                } catch (RuntimeException expected) {
                    run("rest", null);
                }
                break;
            case "metaspace": fillMetaspace(); break;
            case "full": fillHeap(); break;
            case "removed": walkPastRemovedObjects(); break;
            case "owner": outliveOwner(); break;
            case "dead": run("dead", Node.class); break;
            case "count": raceWithEnds("count", 1000, 20_000); recurse(3000); break;
            default: raceWithEnds(args[0], 200, 2000);
        }
        System.out.print("done\n");
    }
}
