import java.io.File;
import java.util.Arrays;

/** Calls what the agent changes. The first argument says how. */
class Changed {
    static int cleanUps;

    static synchronized long locked(int how, String text, double number) {
        try {
            if (how >= 20) throw new IllegalStateException("own");
            return text.length() + (long) number;
        } finally {
            cleanUps++;
        }
    }

    static CharSequence name(int how) { return "own"; }

    static void nothing(int how) { throw new IllegalStateException("own"); }

    static native void unbound();

    static class Base {
        final int size;

        Base(int how, int size) { this.size = size; }
    }

    static class Derived extends Base {
        Derived(int how) { super(how, 1); }
    }

    static class Own extends RuntimeException {
        private static final long serialVersionUID = 1;

        Own(String message) { super(message); }
    }

    static void run() {
        for (int how : new int[] {0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 20, 21, 22}) {
            cleanUps = 0;
            Typed.say("locked", () -> {
                Object outcome;
                try {
                    outcome = locked(how, "abc", 1);
                } catch (Throwable thrown) {
                    outcome = thrown;
                }
                return how + " " + outcome + " " + cleanUps + (Thread.holdsLock(Changed.class) ? " held" : "");
            });
        }
        Typed.say("name", () -> Arrays.asList(name(0), name(1), name(2)));
        Typed.say("nothing", () -> {
            nothing(0);
            nothing(1);
            return "done";
        });
        for (int how : new int[] {0, 1, 2, 3}) Typed.say("new", () -> new Derived(how).size);
        if (!Typed.isQuiet) Typed.say("process", () -> new ProcessBuilder("true").start());
        Typed.say("top", () -> {
            try {
                return locked(Typed.isQuiet ? 0 : -2, "", 0);
            } catch (Own own) {
                return own.getStackTrace()[0].getMethodName();
            }
        });
        Typed.say("unbound", () -> {
            try {
                unbound();
                return null;
            } catch (UnsatisfiedLinkError expected) {
                return "missing";
            }
        });
        Typed.say("file", () -> new File("hooked").getName() + " " + new File("hooked").isHidden());
    }
}
