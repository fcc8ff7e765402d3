import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.ProtectionDomain;

/** A Java agent that changes `Price`. */
public class Rival {
    static Instrumentation instrumentation;
    static WeakReference<ClassLoader> loader;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static byte[] replace(byte[] bytes, String old, String replacement) {
        return new String(bytes, StandardCharsets.ISO_8859_1).replace(old, replacement).getBytes(StandardCharsets.ISO_8859_1);
    }

    static byte[] classFile(String name) throws Exception {
        return Files.readAllBytes(Paths.get(Rival.class.getResource(name + ".class").toURI()));
    }

    static void redefine(String old, String replacement) throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(Price.class, replace(classFile("Price"), old, replacement)));
    }

    public static void show() { System.out.print("price: " + Price.version("") + "\n"); }
    public static void undo() throws Exception { redefine("first", "first"); }
    public static void fix() throws Exception { redefine("first", "fixed"); }
    public static void fixAgain() throws Exception { redefine("first", "again"); }
    public static void retransform() throws Exception { instrumentation.retransformClasses(Price.class); }

    /** The JVM refuses a method of another name. */
    public static void fail() throws Exception {
        try {
            redefine("other", "wrong");
        } catch (UnsupportedOperationException expected) {
            System.out.print("refused\n");
        }
    }

    private static final ClassFileTransformer PATCH = new ClassFileTransformer() {
        @Override
        public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] in) {
            return "Price".equals(name) ? replace(in, "first", "patch") : null;
        }
    };

    public static void patch() throws Exception {
        instrumentation.addTransformer(PATCH, true);
        retransform();
    }

    /** Makes the first instruction of `Price.other`, which loads its key, a constant. */
    public static void rewrite() throws Exception { redefine("\u001a\u00ab", "\u0004\u00ab"); }

    public static void other() { Price.other(1); }

    /** Says whether its loader is collected, after `Price.call` has run in it. */
    public static void unload() throws Exception {
        if (loader == null) {
            URL folder = Rival.class.getProtectionDomain().getCodeSource().getLocation();
            ClassLoader own = new URLClassLoader(new URL[] {folder}, null);
            own.loadClass("Price").getMethod("call").invoke(null);
            loader = new WeakReference<>(own);
        } else {
            for (int i = 0; i < 5 && loader.get() != null; i++) {
                System.gc();
            }
            System.out.print("collected: " + (loader.get() == null) + "\n");
        }
    }

    public static void leave() { instrumentation.removeTransformer(PATCH); }
}
