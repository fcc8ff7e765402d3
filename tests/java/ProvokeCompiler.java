import java.net.URL;
import java.net.URLClassLoader;

/**
 * Has Subject.outer compiled, with two methods inlined into it, and then lets its class be unloaded.
 * Needs -Xbatch, and a compile command that keeps Subject.called from being inlined.
 */
public class ProvokeCompiler {
    public static class Subject implements Runnable {
        static int total;

        static int called(int x) {
            return x + 1;
        }

        static int inner(int x) {
            return called(x) * 3;
        }

        static int middle(int x) {
            return 5 + inner(x);
        }

        static int outer(int x) {
            return 7 * (x + middle(x));
        }

        @Override
        public void run() {
            for (int i = 0; i < 30000; i++) {
                total += outer(i);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        // Repeated, because JDK 8 holds an unload event back until it reports the next compilation.
        Collector.collectUntilInputEnds(ProvokeCompiler::runInOwnLoader);
    }

    static void runInOwnLoader() throws Exception {
        URL[] path = {ProvokeCompiler.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            ((Runnable) loader.loadClass("ProvokeCompiler$Subject").getConstructor().newInstance()).run();
        }
    }
}
