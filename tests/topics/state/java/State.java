import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.ObjectName;

/** Drives the `state` agent. */
public class State {
    static boolean isLazyInitialized;

    static class Lazy {
        static {
            isLazyInitialized = true;
        }

        static native int twice(int x);

        native Object self();

        static native int unbound();

        native int instance();

        static native Integer boxed();

        static int plain() {
            return 0;
        }
    }

    static native void run(String name);

    static native void tag(Object object);

    static String nativeMemory() throws Exception {
        if (System.getProperty("java.specification.version").equals("1.8")) {
            // There, starting the MBean server makes the JDK's own code fail -Xcheck:jni.
            Object commands = Class.forName("sun.management.ManagementFactoryHelper")
                    .getMethod("getDiagnosticCommandMBean").invoke(null);
            Method execute = commands.getClass().getDeclaredMethod("executeDiagnosticCommand", String.class);
            execute.setAccessible(true);
            return (String) execute.invoke(commands, "VM.native_memory summary");
        }
        return (String) ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmNativeMemory",
                new Object[] {new String[] {"summary"}}, new String[] {String[].class.getName()});
    }

    /** How many blocks the JVM has allocated for JVMTI, JNI references and the like. */
    static int blocks() throws Exception {
        // JDK 11 books global references under GC.
        Matcher count = Pattern.compile("- +(?:Internal|GC) \\(reserved[^#]*#(\\d+)").matcher(nativeMemory());
        int blocks = 0;
        while (count.find()) {
            blocks += Integer.parseInt(count.group(1));
        }
        return blocks;
    }

    static void attempt(String name, Runnable action) {
        try {
            action.run();
        } catch (RuntimeException | LinkageError e) {
            System.out.print(name + " threw " + e + "\n");
        }
    }

    static void tagDuringCollections() throws InterruptedException {
        Thread[] taggers = new Thread[3];
        for (int i = 0; i < taggers.length; i++) {
            taggers[i] = new Thread(() -> {
                for (int n = 1; n <= 3000; n++) {
                    tag(new Object());
                    if (n % 500 == 0) {
                        System.gc();
                    }
                }
            });
            taggers[i].start();
        }
        for (Thread tagger : taggers) {
            tagger.join();
        }
    }

    public static void main(String[] args) throws Exception {
        // This prepares the class.
        Lazy.class.getDeclaredMethods();
        System.out.print("initialized by registering: " + isLazyInitialized + "\n");
        Lazy lazy = new Lazy();
        System.out.print("natives: " + Lazy.twice(21) + " " + (lazy.self() == lazy) + "\n");
        attempt("unbound", Lazy::unbound);
        attempt("instance", lazy::instance);
        tagDuringCollections();
        for (String name : args) {
            attempt(name, () -> run(name));
        }
        System.out.print("done\n");
    }
}
