/** Has the agent walk the heap before there is any virtual thread, and while one is held up in its constructor. */
public class Bare {
    static class Task implements Runnable {
        int number = 7;

        @Override
        public void run() {}
    }

    static Object task = new Task(), unstarted;

    public static void main(String[] args) {
        walk();
        unstarted = Thread.ofVirtual().unstarted((Runnable) task);
        // The constructor asks for the values that the new thread inherits.
        new InheritableThreadLocal<Object>() {
            @Override
            protected Object childValue(Object parent) {
                remove();
                System.gc();
                walk();
                return parent;
            }
        }.set("inherited");
        Thread.ofVirtual().unstarted(() -> {});
    }

    static void walk() {
        Thread thread = new Thread(() -> {}, "bare");
        thread.start();
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
