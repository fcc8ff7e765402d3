import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.RandomAccess;
import java.util.ServiceLoader;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;

/** The classes that the agent `classes` asks about. */
public class Subjects {
    interface Root { Object CONSTANT = new Object(); }

    interface Branch extends Root {}

    static class Base implements Branch { protected volatile long inherited; }

    abstract static class Shape<T> extends Base implements Comparable<T>, Cloneable {
        private transient List<T> items;

        public final synchronized T pick(T item, long weight) {
            int local = 1;
            return local < weight ? item : null;
        }

        static int big() { return 1000; }

        abstract void blank();

        static native void outside();
    }

    class Inner { Object outer() { return Subjects.this; } }

    static class Unused {}

    static class Broken { static int value = Integer.parseInt("no"); }

    static class Doomed {
        static int value;

        static void run() {}
    }

    static class Redefined { static String text() { return "version 0"; } }

    static class Retransformed { static String text() { return "version 0"; } }

    static class Running {
        static String text() {
            stop();
            return "version 0";
        }
    }

    static class Natives {
        static int one() { return a_one(); }

        static native int a_one();

        static int two() { return a_two(); }

        static int a_two() { return b_a_two(); }

        static native int b_a_two();
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static int watched;

    static void stop() {}

    static Object unprepared() { return Unused.class; }

    static Object primitive() { return int.class; }

    static Object lambda() { return ((Runnable) () -> {}).getClass(); }

    static Object broken() {
        try {
            return Broken.value;
        } catch (ExceptionInInitializerError expected) {
            return Broken.class;
        }
    }

    static Object doomed() throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(System.getProperty("subjects"), "Subjects$Doomed.class"));
        Class<?> doomed = new Loader().define(bytes);
        return Class.forName(doomed.getName(), true, doomed.getClassLoader());
    }

    static Object mapped() throws IOException { return new Loader().define(emptyClass("Mapped")); }

    static Object provider() {
        for (RandomAccess provider : ServiceLoader.load(RandomAccess.class)) {
            return provider;
        }
        return null;
    }

    static Object writeJars() throws IOException {
        for (String name : new String[] {"InBoot", "InSystem"}) {
            try (JarOutputStream jar = new JarOutputStream(new FileOutputStream(name + ".jar"))) {
                jar.putNextEntry(new JarEntry(name + ".class"));
                jar.write(emptyClass(name));
            }
        }
        return null;
    }

    /** A class of version 45.3 with a SourceDebugExtension, which javac never writes. */
    static byte[] emptyClass(String name) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        shorts(out, 0xcafe, 0xbabe, 3, 45, 6);
        for (String text : new String[] {name, "java/lang/Object", "SourceDebugExtension"}) {
            out.write(1);
            out.writeUTF(text);
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        shorts(out, 0x21, 4, 5, 0, 0, 0, 1, 3, 0, 5);
        out.write(new byte[] {'S', 'M', 'A', 'P', (byte) 0xff});
        return bytes.toByteArray();
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }

    public static void main(String[] args) {
        for (int round = 1; round <= 2; round++) {
            watched++;
            System.out.print("round " + round + ": " + Running.text() + "\n");
        }
        System.out.print("property " + System.getProperty("changed") + "\n");
    }
}
