import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Runs a thread named after each line of its input, and lists its threads when the input ends. */
public class Host {
    static final class Worker extends Thread {}

    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.print("ready\n");
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            Thread worker = new Worker();
            worker.setName(line);
            worker.start();
            worker.join();
            System.out.print("ran ".concat(line).concat("\n"));
        }
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            System.out.print("thread ".concat(thread.getName()).concat("\n"));
        }
        System.out.print("done\n");
    }
}
