/** Slow calls inside each other. */
public class Slow {
    interface Step { void work() throws InterruptedException; }

    static class Driver implements Step {
        @Override public void work() throws InterruptedException { Thread.sleep(30); }
    }

    static class Pool implements Step {
        @Override public void work() throws InterruptedException { descend(100); }
    }

    /** It has the name of the selected methods, and is none. */
    static class Stranger {
        void work() throws InterruptedException { new Driver().work(); }
    }

    static class Selecting implements Step {
        @Override public void work() throws InterruptedException {
            Nested.join("do exits-outermost-slow a Slow$Step+.work");
            new Driver().work();
        }
    }

    static void descend(int depth) throws InterruptedException {
        if (depth > 0) { descend(depth - 1); } else { new Stranger().work(); }
    }

    public static void run() throws InterruptedException {
        new Pool().work();
        new Stranger().work();
    }

    public static void select() throws InterruptedException { new Selecting().work(); }
}
