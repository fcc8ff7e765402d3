/** Prints two values that an agent may replace, and then calls mark on a series of named threads. */
public class Listened {
    static void mark() {}

    public static void main(String[] args) throws InterruptedException {
        System.out.println("word-0");
        System.out.println("free=" + Runtime.getRuntime().freeMemory());
        for (String name : "before enable during disable after alone other".split(" ")) {
            Thread thread = new Thread(Listened::mark, name);
            thread.start();
            thread.join();
        }
    }
}
