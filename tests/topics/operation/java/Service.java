import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Keeps calling, starting threads and collecting. For each line of its input it waits for its worker to go on. */
public class Service {
    static volatile long calls;

    static long handle(long count) {
        return count + 1;
    }

    static long other(long count) {
        return count + 2;
    }

    static void work() {
        try {
            while (true) {
                calls = handle(calls);
                Thread helper = new Thread(() -> other(0));
                helper.start();
                helper.join();
                if (calls % 100 == 0) {
                    System.gc();
                }
                Thread.sleep(1);
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws IOException {
        Thread worker = new Thread(Service::work, "worker");
        worker.setDaemon(true);
        worker.start();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.print("ready\n");
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            for (long before = calls; calls < before + 2; ) {
                Thread.yield();
            }
            System.out.print("working " + line + "\n");
        }
    }
}
