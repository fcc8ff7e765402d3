import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Runs the churn, and obeys `beat`, `sample`, `stacks` and `attach OPTIONS` on standard input until that ends. */
public class Soak {
    private static final byte[][] KEPT = new byte[64][];

    /** What the soak agent has done so far, as words of the form `key=N`. */
    private static native String agentCounts();

    private static native void letAgentRest(boolean rests);

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
            thrown.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Attacher attacher = new Attacher();
        Filler.load();
        Churn.start();
        System.out.print("ready\n");

        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String command; (command = commands.readLine()) != null; ) {
            if (command.equals("beat")) {
                keepArrays();
                System.out.print("beat " + Worker.counts() + " " + agentCounts() + "\n");
            } else if (command.equals("sample")) {
                letAgentRest(true);
                System.gc();
                String gauges = Gauges.read(attacher);
                letAgentRest(false);
                System.out.print("sample " + gauges + "\n");
            } else if (command.equals("stacks")) {
                System.err.print(attacher.jcmd("Thread.print") + "\n");
                System.out.print("shown\n");
            } else {
                attacher.load(System.getProperty("tools"), command.substring("attach ".length()));
                System.out.print("attached\n");
            }
        }
        // The workers are daemons, so the JVM exits in the middle of the churn.
    }

    /** They are alive at the next attach however long that takes, so a profile of live objects must show them. */
    private static void keepArrays() {
        for (int i = 0; i < KEPT.length; i++) {
            KEPT[i] = new byte[32 << 10];
        }
    }
}
