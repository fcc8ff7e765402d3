import java.io.File;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;

/** Usage: Attach PID LIBRARY OPTIONS. Loads an agent through the Attach API, and prints "attached" or "refused". */
public class Attach {
    public static void main(String[] args) throws Exception {
        // JDK 8 keeps the API in tools.jar. Later ones have no such file, and the parent loader finds the class.
        URL tools = new File(System.getProperty("java.home"), "../lib/tools.jar").toURI().toURL();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {tools})) {
            Class<?> api = loader.loadClass("com.sun.tools.attach.VirtualMachine");
            Object vm = api.getMethod("attach", String.class).invoke(null, args[0]);
            try {
                api.getMethod("loadAgentPath", String.class, String.class).invoke(vm, args[1], args[2]);
                System.out.print("attached\n");
            } catch (InvocationTargetException e) {
                if (!e.getCause().getClass().getSimpleName().equals("AgentInitializationException")) {
                    throw e;
                }
                System.out.print("refused\n");
            } finally {
                api.getMethod("detach").invoke(vm);
            }
        }
    }
}
