import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import javax.tools.ToolProvider;

/** Usage: Compile SECONDS JAVAC_ARGS. Runs javac once, and again until the process has used that much CPU time. */
public class Compile {
    public static void main(String[] args) {
        double seconds = Double.parseDouble(args[0]);
        String[] javacArgs = java.util.Arrays.copyOfRange(args, 1, args.length);
        do {
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, javacArgs) != 0) System.exit(1);
        } while (seconds > 0 && cpuSeconds() < seconds);
    }

    static double cpuSeconds() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime() / 1e9;
    }
}
