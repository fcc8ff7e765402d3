/** Prints two values that an agent may replace, and then calls mark on a series of named threads. */
public class Listened {
    static void mark() {}

    public static void main(String[] args) throws InterruptedException {
        System.out.print("word-0\n");
        System.out.print("free=" + Runtime.getRuntime().freeMemory() + "\n");
        for (String name : "before enable during disable after alone other".split(" ")) {
            Thread thread = new Thread(Listened::mark, name);
            thread.start();
            thread.join();
        }
    }
}
