import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;

/** Loads more methods than the agent's cache of names holds, so that it has stopped growing when the churn begins. */
final class Filler extends ClassLoader {
    /** A method fits only 16 of the cache's slots, so the last free ones need well over twice as many methods. */
    private static final int CLASSES = 160;

    private static final int METHODS = 1000;
    private static final int UTF8 = 1;
    private static final int CLASS = 7;
    private static final int FIRST_NAME = 6;

    static void load() throws IOException, ClassNotFoundException {
        byte[] bytes = classFile();
        for (int i = 0; i < CLASSES; i++) {
            Filler loader = new Filler();
            loader.defineClass("Filling", bytes, 0, bytes.length);
            Class.forName("Filling", true, loader);
        }
    }

    /** An abstract class with abstract methods, whose names take as much memory as a plug-in's. */
    private static byte[] classFile() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xCAFEBABE);
        shorts(out, 0, 52, FIRST_NAME + METHODS);
        text(out, "Filling");
        text(out, "java/lang/Object");
        text(out, "()V");
        for (int name = 1; name <= 2; name++) {
            out.writeByte(CLASS);
            shorts(out, name);
        }
        for (int i = 0; i < METHODS; i++) {
            text(out, "m" + i);
        }
        shorts(out, Modifier.ABSTRACT, 4, 5, 0, 0, METHODS);
        for (int i = 0; i < METHODS; i++) {
            shorts(out, Modifier.ABSTRACT, FIRST_NAME + i, 3, 0);
        }
        shorts(out, 0);
        return bytes.toByteArray();
    }

    private static void text(DataOutputStream out, String text) throws IOException {
        out.writeByte(UTF8);
        out.writeUTF(text);
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
