/** Shows which native methods the agent `trust` has made return 7. */
public class Replaced {
    native long totalMemory();

    public static void main(String[] args) {
        Runtime runtime = Runtime.getRuntime();
        System.out.print("total " + (runtime.totalMemory() == 7) + ", free " + (runtime.freeMemory() == 7) + "\n");
        try {
            System.out.print("own " + new Replaced().totalMemory() + "\n");
        } catch (UnsatisfiedLinkError e) {
            System.out.print("own unbound\n");
        }
    }
}
