import java.nio.file.Files;
import java.nio.file.Paths;

/** Runs `Inserts`, and prints the most memory that the process has had, as Linux tells it. */
public class Peak {
    public static void main(String[] args) throws Exception {
        Inserts.main(args);
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("VmHWM:")) {
                System.out.print("peak_kib=".concat(line.substring(6, line.length() - 2).trim()).concat("\n"));
            }
        }
    }
}
