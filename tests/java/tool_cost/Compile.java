import javax.tools.ToolProvider;

/** Usage: Compile SECONDS JAVAC_ARGS. Runs javac once, and again until the time is over. */
public class Compile {
    public static void main(String[] args) {
        long end = System.nanoTime() + (long) (Double.parseDouble(args[0]) * 1e9);
        String[] javacArgs = java.util.Arrays.copyOfRange(args, 1, args.length);
        do {
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, javacArgs) != 0) System.exit(1);
        } while (System.nanoTime() - end < 0);
    }
}
