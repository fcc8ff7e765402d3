import java.util.concurrent.locks.LockSupport;

/** Methods that are slow only on some paths, or not by a call of their own. */
public class Paths {
    static final Object LOCK = new Object();
    static volatile boolean released;
    static Thread main;

    static void nap() {
        try {
            Thread.sleep(120);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static class Holder {
        static int value = 1;
        static { nap(); }
    }

    interface Constants {
        int VALUE = pause();
    }

    static int pause() { nap(); return 1; }

    static class Base {
        int size() { return 0; }
        int slowByOverride() { return size(); }
    }

    static class Subject extends Base implements Constants {
        @Override int size() { return pause(); }

        static int slowOnOnePath(boolean quick) { if (quick) { return 0; } return pause(); }
        static void slowFirstOfTwo(boolean first, boolean second) { if (first) { nap(); } if (second) { Thread.yield(); } }
        static void slowSecondOfTwo(boolean first, boolean second) { if (first) { Thread.yield(); } if (second) { nap(); } }
        static Object slowInNew(boolean quick) { return quick ? null : new StringBuilder(quick ? 0 : pause()); }
        static void slowThenThrows(boolean quick) { if (!quick) { throw new IllegalStateException("" + pause()); } }
        static int slowByInitializer() { return Holder.value; }
        static int slowByInheritedField() { return VALUE; }
        static int slowByOwnMethod() { return helper(); }
        static void slowByLoop() { while (!released) { continue; } }
        static void slowByLock() { synchronized (LOCK) { released = false; } }
        private static int helper() { return pause(); }
    }

    public static void main(String[] args) throws InterruptedException {
        Subject.slowOnOnePath(false);
        Subject.slowFirstOfTwo(true, true);
        Subject.slowSecondOfTwo(false, true);
        Subject.slowInNew(false);
        try {
            Subject.slowThenThrows(false);
        } catch (IllegalStateException expected) {
            Subject.slowByInitializer();
        }
        Subject.slowByInheritedField();
        Subject.slowByOwnMethod();
        new Subject().slowByOverride();
        main = Thread.currentThread();
        Thread other = new Thread(() -> {
            synchronized (LOCK) {
                napOnceIn("slowByLoop");
                released = true;
                napOnceIn("slowByLock");
            }
        });
        other.start();
        Subject.slowByLoop();
        Subject.slowByLock();
        // A clock that never started must not count from zero.
        Subject.slowFirstOfTwo(false, false);
        Subject.slowOnOnePath(true);
    }

    static void napOnceIn(String method) {
        while (!main.getStackTrace()[0].getMethodName().equals(method)) {
            LockSupport.parkNanos(1_000_000);
        }
        nap();
    }
}
