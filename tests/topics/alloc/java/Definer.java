import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Makes classes of any name, each in its own loader, whose one method allocates a large array of the class. */
public class Definer extends ClassLoader {
    static final String[] ODD = {
        "a\ud83d\ude00b", "a\0b", "a\ud800b", "a\"b", "a<&b", "a 1", "a\nb", "a\uffffb", "a\\b",
    };

    static byte[] classFile(String name, String method) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        shorts(out, 0, 52, 9); // version, size of the constant pool
        for (String text : new String[] {name, "java/lang/Object", method, "()Ljava/lang/Object;", "Code"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        for (int text = 1; text <= 2; text++) {
            out.writeByte(7);
            out.writeShort(text);
        }
        out.writeByte(3);
        out.writeInt(1 << 18); // the length of the array
        shorts(out, 0x21, 6, 7, 0, 0, 1); // flags, this, super, interfaces, fields, methods
        shorts(out, 0x9, 3, 4, 1); // flags, name, descriptor, attributes
        shorts(out, 5, 0, 18, 1, 0, 0, 6); // Code, its length, stack, locals, length of the code
        shorts(out, 0x1208, 0xbd00, 0x06b0); // ldc 8, anewarray 6, areturn
        shorts(out, 0, 0, 0); // handlers, attributes of the code and of the class
        return bytes.toByteArray();
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) out.writeShort(value);
    }

    static WeakReference<Definer> run(String name, String method) throws Exception {
        Definer loader = new Definer();
        byte[] bytes = classFile(name, method);
        loader.defineClass(null, bytes, 0, bytes.length).getDeclaredMethods()[0].invoke(null);
        return new WeakReference<>(loader);
    }

    static void oddNames() throws Exception {
        // The JVM allows `<` in the name of a class, but not of a method.
        for (String name : ODD) run("odd/" + name, name.replace('<', '_'));
    }

    static void churn() throws Exception {
        List<WeakReference<Definer>> loaders = new ArrayList<>();
        for (int number = 0; number < 500; number++) {
            loaders.add(run("gone/C" + number, "m" + number));
            // Later classes then get the memory of earlier ones.
            if (number % 100 == 99) System.gc();
        }
        loaders.removeIf(loader -> loader.get() == null);
        System.out.print("loaders=" + loaders.size() + "\n");
    }
}
