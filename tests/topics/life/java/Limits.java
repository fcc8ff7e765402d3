import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** Runs out of stack, or with an argument, of heap and then of metaspace. */
public class Limits {
    private static List<Object> hoard;

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            try {
                descend();
            } catch (StackOverflowError expected) {
                System.out.print("survived the stack\n");
            }
            return;
        }
        byte[] bytes = Files.readAllBytes(Paths.get(Limits.class.getResource("Host.class").toURI()));
        try {
            fillHeap();
        } catch (OutOfMemoryError expected) {
            hoard = null;
            System.out.print("survived the heap\n");
        }
        try {
            fillMetaspace(bytes);
        } catch (OutOfMemoryError expected) {
            hoard = null;
            System.gc();
            System.out.print("survived metaspace\n");
        }
    }

    static void descend() {
        descend();
    }

    static void fillHeap() {
        for (hoard = new ArrayList<>(); ; ) {
            hoard.add(new byte[4096]);
        }
    }

    static void fillMetaspace(byte[] bytes) {
        for (hoard = new ArrayList<>(); ; ) {
            hoard.add(new Loader().define(bytes));
        }
    }
}
