import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/** Does what its arguments name, and then what the lines of its input do. */
@SuppressWarnings("restricted")
public class Depot {
    static volatile Object sink;
    static Object[] chain;

    static void handle(int request) {
        sink = new byte[4 << 20];
    }

    /** What it holds is garbage once the error has left it. */
    static void leak() {
        List<byte[]> held = new ArrayList<>();
        while (true) held.add(new byte[1000]);
    }

    /** Leaves no room for DestroyJavaVM. */
    static void hoard() {
        while (true) chain = new Object[] {chain, new byte[100]};
    }

    static void run(String task) throws Exception {
        switch (task) {
            case "work":
                for (int i = 0; i < 4; i++) handle(i);
                break;
            case "leak": leak(); break;
            case "hoard": hoard(); break;
            case "survive":
                try {
                    leak();
                } catch (OutOfMemoryError expected) {
                    // The service goes on.
                }
                break;
            case "quit": System.load(System.getProperty("library")); break;
            default: throw new IllegalArgumentException(task);
        }
        System.out.print("did ".concat(task).concat("\n"));
    }

    public static void main(String[] args) throws Exception {
        for (String task : args) run(task);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.print("ready\n");
        for (String line; (line = in.readLine()) != null; ) run(line);
    }
}
