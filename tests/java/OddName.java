/** Runs a thread whose name would break a log that did not escape it. */
public class OddName {
    public static void main(String[] args) throws InterruptedException {
        Thread thread = new Thread("two\nlines \"quoted\"");
        thread.start();
        thread.join();
    }
}
