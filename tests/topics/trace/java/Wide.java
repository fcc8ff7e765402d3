import java.nio.file.Files;
import java.nio.file.Paths;

/** Calls the constructors of 1,200 classes, and only then a slow method. */
public class Wide extends ClassLoader {
    public static class Copy0000 {}

    static void slow() throws InterruptedException {
        Thread.sleep(100);
    }

    public static void main(String[] args) throws Exception {
        byte[] original = Files.readAllBytes(Paths.get(Wide.class.getResource("Wide$Copy0000.class").toURI()));
        Wide loader = new Wide();
        for (int i = 1000; i < 2200; i++) {
            byte[] copy = new String(original, "ISO-8859-1").replace("Copy0000", "Copy" + i).getBytes("ISO-8859-1");
            loader.defineClass(null, copy, 0, copy.length).getConstructor().newInstance();
        }
        slow();
    }
}
