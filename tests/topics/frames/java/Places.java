import java.util.BitSet;

/** The agent's breakpoints are at fixed indices of these methods. */
public class Places {
    static class Spread {}

    static final class Narrow extends Spread {
        long far = 5;
    }

    static final class Early extends ClassLoader {}

    static final class Late extends ClassLoader {
        int field = 1;
    }

    static final class Twice extends ClassLoader {}

    static final class Plain {
        int field = 1;
    }

    static final Object LOCK = new Object();
    static Object kept;
    static int calls;
    int size = 3;

    static native void run(String step, Object subject);

    int atField() { return size; }
    int atReturn() { return size; }
    static int atCall() { return "own".length(); }
    static int atStatement() { int own = 100; return own; }
    static String objectAtStart() { return "own"; }
    static String objectAtReturn() { return "own"; }
    static long lie() { Narrow narrow = new Narrow(); return narrow.far; }
    static String truth() { Object any = null; return any.getClass().getName(); }
    static int reused(Object parameter) { int other = 0x1234; return other; }
    static Object retyped(String parameter) { Object other = new int[0x1235]; return other; }
    static String reassigned(String text) { text = "new"; return text; }

    static String objectInHandler() { return "own"; }
    static String objectInReport() { return "own"; }
    static int inBlock() { synchronized (LOCK) { return calls; } }
    static int stoppedBefore() { return 1; }
    static int stoppedAfter() { return 1; }
    static int stoppedByAnother() { return 1; }

    /** The JVM still takes this for uncaught while JNI's `ExceptionDescribe` prints it. */
    static final class Described extends RuntimeException implements Runnable {
        private static final long serialVersionUID = 1;

        @Override
        public void run() {
            throw this;
        }

        @Override
        public void printStackTrace() {
            try {
                say("\ndescribed " + afterChurn(objectInReport()));
            } catch (InternalError e) {
                say("\ndescribed " + e);
            }
        }
    }

    static String afterChurn(String text) {
        for (int i = 0; i < 2000; i++) kept = new int[1000];
        return text;
    }

    static void exceptions() throws Exception {
        Thread failing = new Thread(new Described());
        failing.setUncaughtExceptionHandler((thread, e) -> say("uncaught " + afterChurn(objectInHandler())));
        failing.start();
        failing.join();
        run("describe", new Described());
        try {
            say("stopped before " + stoppedBefore());
        } catch (RuntimeException e) {
            say("stopped before " + e);
        }
        say("stopped later " + stoppedAfter() + " " + stoppedByAnother());
        run("exits", null);
    }

    static void say(Object line) {
        System.out.print(line + "\n");
    }

    static void frames() throws Exception {
        run("frames", null);
        Places places = new Places();
        say("ints " + places.atField() + " " + places.atReturn() + " " + atCall() + " " + atStatement());
        String first = objectAtStart(), second = objectAtReturn();
        for (int i = 0; i < 2000; i++) kept = new int[1000];
        say("objects " + first + " " + second);
        say("locals " + lie() + " " + truth());
        say("popped " + reused("") + " " + (retyped("") instanceof int[]) + " " + reassigned("old"));
        Late late = new Late();
        for (ClassLoader loader : new ClassLoader[] {new Early(), late, new Twice()}) {
            Class.forName("java.lang.String", false, loader);
        }
        say("fields " + late.field + " " + new Plain().field);
        BitSet bits = new BitSet();
        bits.flip(4);
        say("bits " + bits);
        exceptions();
    }

    public static void main(String[] args) throws Exception {
        frames();
        say("survived");
    }
}
