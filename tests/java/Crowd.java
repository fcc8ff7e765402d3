/** Calls one method on -Dthreads threads, and when they have ended, -Dcalls times on the main thread. */
public class Crowd {
    static void work() {}

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[Integer.getInteger("threads", 0)];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread() {
                @Override public void run() { work(); }
            };
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        for (int i = Integer.getInteger("calls", 0); i > 0; i--) work();
        System.out.print("done\n");
    }
}
