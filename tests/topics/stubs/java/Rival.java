import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/** A Java agent that is loaded twice, as "early" and as "later". Each writes its name into Shared. */
public class Rival implements Runnable {
    static Instrumentation instrumentation;

    public static void premain(String role, Instrumentation given) {
        instrumentation = given;
        String blank = role.toUpperCase(java.util.Locale.ROOT);
        given.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] in) {
                if ("Shared".equals(name)) {
                    String text = new String(in, StandardCharsets.ISO_8859_1);
                    System.out.print(role + " sees stubs: " + text.contains("JvmtiProbe") + "\n");
                    return text.replace(blank, role).getBytes(StandardCharsets.ISO_8859_1);
                }
                if ("SharedFuture".equals(name)) {
                    // Between the two, the class is of a version that nobody knows.
                    byte[] out = in.clone();
                    out[6] ^= 1;
                    return out;
                }
                return null;
            }
        }, true);
    }

    @Override
    public void run() {
        Script.result(Shared.words() + " " + SharedFuture.number());
    }

    public static class Retransform implements Runnable {
        @Override
        public void run() {
            try {
                instrumentation.retransformClasses(Shared.class);
            } catch (UnmodifiableClassException e) {
                throw new AssertionError(e);
            }
        }
    }
}
