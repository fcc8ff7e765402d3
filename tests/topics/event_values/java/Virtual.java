/** Runs a virtual thread if the JDK, whose version is -Djdk, has them. */
public class Virtual {
    public static void main(String[] args) throws Exception {
        if (Integer.getInteger("jdk") >= 21) {
            Object thread = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, new Thread());
            ((Thread) thread).join();
        }
        System.out.print("done\n");
    }
}
