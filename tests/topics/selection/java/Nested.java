/** Selected calls inside each other, and the ways in which they end. */
public class Nested {
    static class Refusing { Refusing() { throw new IllegalStateException(); } }
    static class Made extends Refusing {}
    static class Built { Built() { leaf(); } }

    static void leaf() {}
    static void between() { leaf(); }
    static void recurse(int depth) { if (depth > 0) { recurse(depth - 1); } else { between(); } }
    static void fail(int depth) { if (depth > 0) { fail(depth - 1); } throw new IllegalStateException(); }
    static void overflow() { overflow(); }
    static void spawn() throws InterruptedException {
        Thread other = new Thread(Nested::leaf);
        other.start();
        other.join();
    }

    public static void run() throws Exception {
        recurse(3);
        try { fail(3); } catch (IllegalStateException e) { leaf(); }
        try { new Made(); } catch (IllegalStateException e) { leaf(); }
        new Built();
        spawn();
    }

    static void join(String command) throws InterruptedException {
        Thread thread = new Thread(command);
        thread.start();
        thread.join();
    }

    /** The selection changes while a selected call runs. */
    public static void change() throws Exception { join(System.getProperty("command")); leaf(); }

    public static void again() { leaf(); }

    public static void exhaust() {
        try { overflow(); } catch (StackOverflowError e) { leaf(); }
    }
}
