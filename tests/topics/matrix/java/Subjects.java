import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.BitSet;
import java.util.function.Supplier;

/** Offers the agent the subjects that stay as they are. */
class Subjects {
    static class Unlinked {}

    static class Erroneous {
        static int value = Integer.parseInt("none");
    }

    static void offer() throws ReflectiveOperationException {
        threads();
        classes();
        objects();
        WeakReference<?> last = doomed();
        // The harness makes soft references as weak as weak ones.
        for (int round = 1; last.get() != null; round++) {
            // A cell may have left a breakpoint in the class, which then stays loaded.
            last = round % 20 == 0 ? doomed() : last;
            System.gc();
        }
    }

    static WeakReference<?> doomed() throws ReflectiveOperationException {
        Class<?> plugin = VictimProvoker.plugin();
        Matrix.offerThread("collected-thread", Threads.ended(Threads.platform("collected", () -> {})), true);
        Matrix.offerObject("collected-object", new Object(), true);
        Matrix.offerClass("unloaded-class", plugin, true);
        return new WeakReference<>(plugin.getClassLoader());
    }

    static void threads() throws ReflectiveOperationException {
        Runnable waiting = () -> {
            while (true) {
                Threads.pause(Long.MAX_VALUE);
            }
        };
        Matrix.offerThread("new-thread", Threads.platform("new", waiting), false);
        Matrix.offerThread("unfinished-thread", (Thread) unfinished(Thread.class), false);
        Matrix.offerThread("ended-thread", Threads.ended(Threads.platform("ended", () -> {})), false);
        Matrix.offerThread("waiting-thread", Threads.started(Threads.platform("waiting", waiting)), false);
        if (Threads.HAS_VIRTUAL) {
            Matrix.offerThread("new-virtual", Threads.virtual("new", waiting), false);
            Matrix.offerThread("ended-virtual", Threads.ended(Threads.virtual("ended", () -> {})), false);
            Matrix.offerThread("parked-virtual", Threads.started(Threads.virtual("parked", waiting)), false);
            Object unfinished = unfinished(Class.forName("java.lang.VirtualThread"));
            Matrix.offerThread("unfinished-virtual", (Thread) unfinished, false);
        }
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("Finalizer")) {
                Matrix.offerThread("system-thread", thread, false);
            } else if (thread.getName().startsWith("ForkJoinPool")) {
                Matrix.offerThread("carrier-virtual", thread, false);
            }
        }
    }

    static void classes() {
        Object captured = new Object();
        Supplier<Object> lambda = () -> captured;
        Matrix.offerClass("victim-class", new Victim("").getClass(), false);
        Matrix.offerClass("boot-class", new BitSet().getClass(), false);
        Matrix.offerClass("interface", Supplier.class, false);
        Matrix.offerClass("primitive-class", int.class, false);
        Matrix.offerClass("array-class", Victim[][].class, false);
        Matrix.offerClass("lambda-class", lambda.getClass(), false);
        Matrix.offerClass("unlinked-class", Unlinked.class, false);
        try {
            Victim.sink = Erroneous.value;
        } catch (ExceptionInInitializerError expected) {
            Matrix.offerClass("erroneous-class", Erroneous.class, false);
        }
    }

    static void objects() throws ReflectiveOperationException {
        Matrix.offerObject("array", new Object[] {"text", new int[3]}, false);
        Matrix.offerObject("mirror", void.class, false);
        Matrix.offerObject("contended-lock", VictimProvoker.LOCK, false);
        Matrix.offerObject("loader", Subjects.class.getClassLoader(), false);
        Matrix.offerObject("unfinished-loader", unfinished(VictimProvoker.Loader.class), false);
        Matrix.offerObject("group", Thread.currentThread().getThreadGroup(), false);
        Matrix.offerObject("unfinished-group", unfinished(ThreadGroup.class), false);
        Matrix.offerObject("unfinished-string", unfinished(String.class), false);
        if (Threads.JDK > 8) {
            Object module = Class.class.getMethod("getModule").invoke(Object.class);
            Matrix.offerObject("module", module, false);
            Matrix.offerObject("unfinished-module", unfinished(module.getClass()), false);
        }
    }

    /** An object as an allocation event shows it: no constructor has run. */
    static Object unfinished(Class<?> type) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), type);
    }
}
