import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Runs methods on demand, for a JVM that compiles this class and the package `odd` at first use. */
public class CodeLoads {
    static final List<ClassLoader> LOADERS = new ArrayList<>();
    static volatile int sink;

    static int inner(int[] values) {
        return values.length / values[0];
    }

    static void outer(int[] values) {
        sink = inner(values);
    }

    static ClassLoader run(String name, String method) throws Exception {
        class Loader extends ClassLoader {
            Class<?> define(byte[] bytes) {
                return defineClass(null, bytes, 0, bytes.length);
            }
        }
        Loader loader = new Loader();
        loader.define(OddNames.classFile("odd/".concat(name), method)).getDeclaredMethods()[0].invoke(null);
        return loader;
    }

    static void odd() throws Exception {
        for (String name : OddNames.NAMES) run(name, name.replace('<', '_'));
        run("Long", new String(new char[60000]).replace('\0', 'x'));
    }

    static void unload() throws Exception {
        List<WeakReference<ClassLoader>> weak = new ArrayList<>();
        while (!LOADERS.isEmpty()) weak.add(new WeakReference<>(LOADERS.remove(0)));
        while (!weak.isEmpty()) {
            System.gc();
            while (!weak.isEmpty() && weak.get(0).get() == null) weak.remove(0);
        }
    }

    static void storm() throws Exception {
        for (int i = 0; i < 2; i++) {
            new Thread() {
                {
                    setDaemon(true);
                }

                @Override
                public void run() {
                    try {
                        for (;; sink++) CodeLoads.run("Storm", "run");
                    } catch (Exception e) {
                        throw new IllegalStateException(e);
                    }
                }
            }.start();
        }
        while (sink < 30) Thread.sleep(1);
        System.exit(7);
    }

    public static void main(String[] args) throws Exception {
        outer(new int[] {1});
        System.out.print("ready\n");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            if (line.equals("odd")) odd();
            else if (line.equals("unload")) unload();
            else if (line.equals("storm")) storm();
            else if (line.equals("load")) for (int i = 0; i < 500; i++) LOADERS.add(run("Gone".concat(Integer.toString(i)), "run"));
            else LOADERS.add(run(line, "run"));
            System.out.print("done\n");
        }
    }
}
