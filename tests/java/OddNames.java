import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** Defines classes without telling the JVM their names, which javac would refuse, and runs a method of each. */
public class OddNames extends ClassLoader {
    static final String[] NAMES = {
        "a\ud83d\ude00b", "a\0b", "a\ud800b", "a\"b", "a<b", "a b", "a\nb", "\ud83d\ude00\0\udc00\u00e9",
    };

    /** A class with one static method that does nothing. */
    static byte[] classFile(String name, String method) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        shorts(out, 0, 52, 8); // version, size of the constant pool
        for (String text : new String[] {name, "java/lang/Object", method, "()V", "Code"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        for (int text = 1; text <= 2; text++) {
            out.writeByte(7);
            out.writeShort(text);
        }
        shorts(out, 0x21, 6, 7, 0, 0, 1); // flags, this, super, interfaces, fields, methods
        shorts(out, 0x9, 3, 4, 1); // flags, name, descriptor, attributes
        shorts(out, 5, 0, 14, 0, 0, 0, 2); // Code, its length, stack, locals, length of the code
        out.writeShort(0xb1); // nop, return: JDK 8 does not enter an empty method that is called by reflection
        shorts(out, 0, 0, 0); // handlers, attributes of the code and of the class
        return bytes.toByteArray();
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) out.writeShort(value);
    }

    public static void main(String[] args) throws Exception {
        for (String name : NAMES) {
            // The JVM allows `<` in the name of a class, but not of a method.
            byte[] bytes = classFile("odd/".concat(name), name.replace('<', '_'));
            new OddNames().defineClass(null, bytes, 0, bytes.length).getDeclaredMethods()[0].invoke(null);
            Thread thread = new Thread("odd ".concat(name));
            thread.start();
            thread.join();
        }
        System.out.print("done\n");
    }
}
