import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;

/** Defines the classes `Loaders$..` itself, in parallel, and may change them. */
public class Loaders extends ClassLoader {
    public interface Marked {}
    public interface Others {}
    public static class Middle implements Marked {}
    public static class Left extends Middle implements Runnable { @Override public void run() { new Right().work(); } public void work() {} }
    public static class Right extends Middle implements Runnable { @Override public void run() { new Left().work(); } public void work() {} }

    static { registerAsParallelCapable(); }

    private final String marker;

    Loaders(String marker) { this.marker = marker; }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("Loaders$")) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> known = findLoadedClass(name);
            if (known != null) {
                return known;
            }
            try {
                byte[] bytes = Files.readAllBytes(Paths.get(Loaders.class.getResource(name + ".class").toURI()));
                bytes = new String(bytes, StandardCharsets.ISO_8859_1).replace("Marked", marker).getBytes(StandardCharsets.ISO_8859_1);
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException | java.net.URISyntaxException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    /** In every other loader, the classes of the same names are no subtypes of `Marked`. */
    public static void race() throws Exception {
        List<Loaders> loaders = new ArrayList<>();
        for (int round = 0; round < 100; round++) {
            loaders.add(new Loaders(round % 2 == 0 ? "Marked" : "Others"));
        }
        CyclicBarrier start = new CyclicBarrier(4);
        List<Thread> threads = new ArrayList<>();
        for (String name : "Left Right Left Right".split(" ")) {
            threads.add(new Thread(() -> {
                try {
                    for (Loaders loader : loaders) {
                        start.await();
                        ((Runnable) loader.loadClass("Loaders$" + name).getConstructor().newInstance()).run();
                    }
                } catch (Exception e) {
                    throw new AssertionError(e);
                }
            }));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
