import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** Loads H2, and has the agent `selection` start and stop. Usage: Rounds GROUPS ROUNDS. Prints each group's CPU time. */
public class Rounds {
    static class Traced { static double work() { return Double.NaN; } }
    static class Untraced { static double rest() { return Double.NaN; } }

    static void tell(String command) throws InterruptedException {
        Thread thread = new Thread(command);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        Inserts.main(new String[] {"10"});
        Untraced.rest();
        Traced.work();
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        for (int group = Integer.parseInt(args[0]); group > 0; group--) {
            long before = system.getProcessCpuTime();
            for (int round = Integer.parseInt(args[1]); round > 0; round--) {
                tell("do entries heard *.work*");
                Traced.work();
                tell("do drop heard");
            }
            System.out.print("group: " + (system.getProcessCpuTime() - before) + "\n");
        }
    }
}
