import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Does what its arguments name, in turn. With `serve`, it goes on with the lines of its input. */
public class Leaks {
    static final List<Object> kept = new ArrayList<>();
    static final Map<Object, Object> weak = new WeakHashMap<>();
    static volatile Object sink;

    /** 32 MiB. */
    static void leak() {
        for (int i = 0; i < 32 << 10; i++) kept.add(new byte[1024 - 16]);
    }

    static void cache() {
        for (int i = 0; i < 32 << 10; i++) weak.put(new byte[1024 - 16], Boolean.TRUE);
    }

    static void left(long path, int depth) {
        if (depth == 0) sink = new byte[1 << 16];
        else if (path < 0) left(path * 3, depth - 1);
        else right(path * 3, depth - 1);
    }

    static void right(long path, int depth) {
        if (path < 0) left(path * 3, depth);
        else left(path * 5, depth);
    }

    /** Garbage from more different stacks than a table holds. */
    static void wander() {
        for (int i = 1; i <= 1500; i++) left(i * 0x9e3779b97f4a7c15L, 300);
        sink = null;
    }

    /** The leak is gone once the error has left this frame. */
    static void drown() {
        List<Object> local = new ArrayList<>();
        while (true) local.add(new byte[1024 - 16]);
    }

    /** One array refers to all, and a walk of the heap would have them all in its queue. */
    static void crowd() {
        Object[] all = new Object[4 << 20];
        for (int i = 0; i < all.length; i++) all[i] = new Object();
        kept.add(all);
    }

    static void run(String task) throws Exception {
        switch (task) {
            case "leak": leak(); break;
            case "cache": cache(); break;
            case "wander": wander(); break;
            case "drown": drown(); break;
            case "crowd": crowd(); break;
            case "collect": System.gc(); break;
            case "exit": System.exit(0); break;
            case "halt": Runtime.getRuntime().halt(0); break;
            case "serve":
                BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
                System.out.print("ready\n");
                for (String line; (line = in.readLine()) != null; ) run(line);
                break;
            default: throw new IllegalArgumentException(task);
        }
        System.out.print("did ".concat(task).concat("\n"));
    }

    public static void main(String[] args) throws Exception {
        for (String task : args) run(task);
    }
}
