import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Shows the agent 500 classes, each with its own name and loader, and asks about them once they are gone. */
public class Churn {
    /** The template: each copy has other digits in its name. */
    public static final class Copy000 {
        public void work() {}
    }

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    private static void ask(Object object, long question) throws InterruptedException {
        synchronized (object) {
            object.wait(question);
        }
    }

    private static WeakReference<Loader> show(String template, int number) throws Exception {
        Loader loader = new Loader();
        String copy = template.replace("Copy000", "Copy" + (100 + number));
        ask(loader.define(copy.getBytes(StandardCharsets.ISO_8859_1)).getConstructor().newInstance(), 3);
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Churn.class.getResource("Churn$Copy000.class").toURI()));
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        List<WeakReference<Loader>> loaders = new ArrayList<>();
        for (int number = 0; number < 500; number++) {
            loaders.add(show(template, number));
            // Later classes then get the memory of earlier ones, and would get their ids if those were reused.
            if (number % 100 == 99) {
                System.gc();
            }
        }
        System.gc();
        loaders.removeIf(loader -> loader.get() == null);
        System.out.print("alive=" + loaders.size() + "\n");
        ask(new Object(), 4);
    }
}
