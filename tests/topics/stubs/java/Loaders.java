import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** Defines classes in a loader that has no parent and finds nothing outside java.*. */
public class Loaders extends ClassLoader implements Runnable {
    public Loaders() {
        super(null);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("java.")) {
            throw new ClassNotFoundException(name);
        }
        return Class.forName(name, false, null);
    }

    @Override
    public void run() {
        try {
            call("made.Named", make("made/Named", 0));
            call(null, make("made/Nameless", 0));
            call("made.Large", make("made/Large", 65_530));
        } catch (IOException | ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private void call(String name, byte[] bytes) throws ReflectiveOperationException {
        Script.result(defineClass(name, bytes, 0, bytes.length).getMethod("five").invoke(null));
    }

    /** A class whose one method returns 5 after so many `nop`s. */
    private static byte[] make(String name, int padding) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        shorts(out, 0xcafe, 0xbabe, 0, 52, 8);
        for (String text : new String[] {name, "java/lang/Object", "five", "()I", "Code"}) {
            out.write(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        shorts(out, 0x21, 6, 7, 0, 0, 1);
        shorts(out, 0x9, 3, 4, 1, 5);
        out.writeInt(padding + 14);
        shorts(out, 1, 0);
        out.writeInt(padding + 2);
        out.write(new byte[padding]);
        shorts(out, 0x08ac, 0, 0, 0);
        return bytes.toByteArray();
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
