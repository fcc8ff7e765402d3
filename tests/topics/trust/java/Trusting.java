import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** Shows a word from each class that the agent `trust` tries to change. */
public class Trusting {
    static class Loaded {
        static String word() {
            return "loaded.empty";
        }
    }

    static class Redefined {
        static String word() {
            return "redefined.empty";
        }
    }

    static class Base {}

    static class Heir extends Base {}

    static class Nameless {}

    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        byte[] nameless = Files.readAllBytes(Paths.get(System.getProperty("helpers"), "Trusting$Nameless.class"));
        System.out.print("defined " + new Definer().define(nameless).getName() + "\n");
        Method method = Redefined.class.getDeclaredMethod("word");
        // Enough calls for JDK 17 and older to generate an accessor.
        for (int i = 0; i < 20; i++) {
            method.invoke(null);
        }
        System.out.print("words " + Loaded.word() + " " + Redefined.word() + " " + OptionalLong.empty() + " "
                + OptionalInt.empty() + "\n");
        System.out.print("heir of " + Heir.class.getSuperclass().getName() + "\n");
        System.out.print("property " + System.getProperty("mine") + "\n");
    }
}
