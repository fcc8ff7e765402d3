import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntUnaryOperator;

/** Runs each argument: a piece of the program, or else a command for the agent. */
public class Levels {
    static native void command(String command);

    public static void main(String[] args) throws InterruptedException {
        for (String arg : args) {
            switch (arg) {
                case "calls": calls(); break;
                case "values": values(); break;
                case "constructors": constructors(); break;
                case "abs": Steps.abs(-1); Steps.abs(1); Steps.other(); break;
                case "fields": new Fields().run(); break;
                case "plain": Subject.around(null); break;
                case "heat": heat(); break;
                case "items": Item.make(); break;
                case "thread-items": Item.makeOnNewThread(); break;
                case "catcher": Subject.catcher(); failing(() -> Subject.divide(0)); break;
                case "race": race(); break;
                default:
                    if (arg.startsWith("inside ")) {
                        Subject.around(arg.substring("inside ".length()));
                    } else {
                        command(arg);
                    }
            }
        }
    }

    static void calls() {
        Subject.factorial(3);
        Subject.catcher();
        Subject.lambda();
        Subject subject = new Subject();
        subject.locked(false);
        failing(() -> subject.locked(true));
        failing(() -> Subject.replaced());
        failing(() -> Subject.divide(0));
    }

    static void values() {
        Subject.z(); Subject.b(); Subject.c(); Subject.s(); Subject.j(); Subject.f(); Subject.d();
        Subject.text(); Subject.nothing();
    }

    static void lists() {
        failing(() -> new SubjectList(-1));
        failing(() -> new SubjectList(-1));
        new SubjectList(1);
    }

    static void constructors() throws InterruptedException {
        new SubjectChild(0);
        for (int where : new int[] {1, 2, 3}) {
            failing(() -> new SubjectChild(where));
        }
        failing(() -> new SubjectChild());
        Subject.lists();
        Thread last = new Thread(() -> new SubjectList(-1));
        last.setUncaughtExceptionHandler((thread, exception) -> { });
        last.start();
        last.join();
    }

    static void failing(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException expected) {
            return;
        }
        throw new AssertionError("nothing was thrown");
    }

    static void heat() {
        for (int i = 0; i < 20000; i++) {
            Hot.watched(i); Hot.released(i); Hot.other(i);
        }
    }

    /** Changes the level while another thread makes calls. */
    static void race() throws InterruptedException {
        AtomicBoolean done = new AtomicBoolean();
        Thread caller = new Thread(() -> {
            do {
                Hot.other(1);
                command("tick");
            } while (!done.get());
        });
        caller.start();
        for (int i = 0; i < 8; i++) {
            command("raise");
            command("lower");
        }
        done.set(true);
        caller.join();
    }
}

class Subject {
    static int factorial(int n) { return n == 1 ? 1 : n * factorial(n - 1); }
    static void thrower() { throw new IllegalStateException(); }
    static void cleanUp() { }
    static void lists() { Levels.lists(); }
    static void middle() { try { thrower(); } finally { cleanUp(); } }
    static void outer() { middle(); }
    static int catcher() { try { outer(); return 0; } catch (IllegalStateException e) { return -1; } }
    static int lambda() { IntUnaryOperator twice = x -> 2 * x; return twice.applyAsInt(21); }
    static void replaced() { try { thrower(); } catch (IllegalStateException e) { throw new SecurityException(); } }
    static int divide(int by) { return 1 / by; }
    static void around(String command) { if (command != null) { Levels.command(command); } cleanUp(); }

    synchronized int locked(boolean fails) {
        synchronized (Subject.class) {
            if (fails) { thrower(); }
            return 7;
        }
    }

    static boolean z() { return true; }
    static byte b() { return -2; }
    static char c() { return '\uffff'; }
    static short s() { return -3; }
    static long j() { return Long.MIN_VALUE; }
    static float f() { return 1.5f; }
    static double d() { return -2.5; }
    static Object text() { return "text"; }
    static Object nothing() { return null; }
}

class SubjectParent {
    SubjectParent(int where) { if (where == 2) { throw new SecurityException(); } }
}

/** Throws before `super(..)` for 1, in it for 2, and after it for 3. */
class SubjectChild extends SubjectParent {
    SubjectChild() { this(2); }

    SubjectChild(int where) {
        super(where == 1 ? 1 / (where - 1) : where);
        if (where == 3) { throw new IllegalStateException(); }
    }
}

class SubjectList extends ArrayList<String> {
    private static final long serialVersionUID = 1;

    SubjectList(int capacity) { super(capacity); }
}

class Steps {
    static int abs(int x) { return x < 0 ? -x : x; }
    static void other() { }
}

class Fields {
    static long total;
    int count = 4;

    void run() {
        count++;
        total = 9;
        unselected();
        try { Subject.thrower(); } catch (IllegalStateException e) { count = (int) total; }
    }

    void unselected() { count = count + Subject.catcher(); }
}

class Hot {
    static int watched(int x) { return x + 1; }
    static int released(int x) { return x + 2; }
    static int other(int x) { return x + 3; }
}

class Item {
    static volatile Item last;

    /** Enough for the loop to be compiled on the way. */
    static void make() {
        for (int i = 0; i < 100_000; i++) {
            last = new Item();
        }
    }

    static void makeOnNewThread() throws InterruptedException {
        Thread thread = new Thread(Item::make);
        thread.start();
        thread.join();
    }
}
