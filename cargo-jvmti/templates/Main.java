/** Gives the agent something to see. */
public class Main {
    public static void main(String[] args) throws InterruptedException {
        for (int i = 1; i <= 3; i++) {
            String name = "worker-" + i;
            Thread worker = new Thread(() -> System.out.println("hello from " + name), name);
            worker.start();
            worker.join();
        }
    }
}
