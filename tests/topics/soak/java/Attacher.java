import java.io.File;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Scanner;

/** Attaches this JVM to itself, through its socket as any client does. That spares a JVM for each command. */
final class Attacher {
    private final Class<?> api;
    private final Object vm;

    Attacher() throws Exception {
        // JDK 8 keeps the API in tools.jar. Later ones have no such file, and the parent loader finds the class.
        URL tools = new File(System.getProperty("java.home"), "../lib/tools.jar").toURI().toURL();
        api = new URLClassLoader(new URL[] {tools}).loadClass("com.sun.tools.attach.VirtualMachine");
        String pid = ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
        vm = api.getMethod("attach", String.class).invoke(null, pid);
    }

    /** The same through JMX would earn JDK 8's own library a JNI warning. */
    String jcmd(String command) throws Exception {
        Object answer = vm.getClass().getMethod("executeJCmd", String.class).invoke(vm, command);
        try (Scanner text = new Scanner((InputStream) answer, "UTF-8")) {
            return text.useDelimiter("\\A").next();
        }
    }

    void load(String library, String options) throws Exception {
        api.getMethod("loadAgentPath", String.class, String.class).invoke(vm, library, options);
    }
}
