/** Prints two values that an agent may replace, and then calls mark on a series of named threads. */
public class Listened {
    static void mark() {}

    native long freeMemory();

    public static void main(String[] args) throws InterruptedException {
        System.out.print("word-0\n");
        try {
            System.out.print("free=" + new Listened().freeMemory() + "\n");
        } catch (UnsatisfiedLinkError e) {
            System.out.print("unbound\n");
        }
        for (String name : "before enable during disable after alone other".split(" ")) {
            Thread thread = new Thread(Listened::mark, name);
            thread.start();
            thread.join();
        }
    }
}
