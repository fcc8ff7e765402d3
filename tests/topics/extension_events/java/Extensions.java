import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;

/** Runs a virtual thread that yields once, if there are any. Then unloads a class, until its input ends. */
public class Extensions {
    public static class Doomed {}

    public static void main(String[] args) throws Exception {
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            type.getMethod("name", String.class).invoke(builder, "walker");
            ((Thread) type.getMethod("start", Runnable.class).invoke(builder, (Runnable) Thread::yield)).join();
        } catch (NoSuchMethodException e) {
            System.out.print("no virtual threads\n");
        }
        load();
        Thread collector = new Thread(Extensions::collect);
        collector.setDaemon(true);
        collector.start();
        new BufferedReader(new InputStreamReader(System.in, "UTF-8")).readLine();
    }

    private static void load() throws Exception {
        URL[] path = {Extensions.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            loader.loadClass("Extensions$Doomed");
        }
    }

    private static void collect() {
        while (true) {
            System.gc();
            java.util.concurrent.locks.LockSupport.parkNanos(20_000_000);
        }
    }
}
