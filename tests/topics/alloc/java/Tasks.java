/** Allocates 256 MiB on one thread, and as much on 1,024 short-lived ones, of which its argument run at a time. */
public class Tasks {
    static volatile Object sink;

    static void pooled() {
        for (int i = 0; i < 256; i++) sink = new byte[1024 - 16];
    }

    static void fresh() {
        for (int i = 0; i < 256; i++) sink = new byte[1024 - 16];
    }

    public static void main(String[] args) throws Exception {
        Thread[] threads = new Thread[Integer.parseInt(args[0])];
        for (int round = 0; round < 1024 / threads.length; round++) {
            for (int i = 0; i < threads.length; i++) {
                pooled();
                threads[i] = new Thread(Tasks::fresh);
                threads[i].start();
            }
            for (Thread thread : threads) thread.join();
        }
    }
}
