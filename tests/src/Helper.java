import java.io.BufferedReader;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import javax.tools.ToolProvider;

/**
 * Does the harness's work in Java, until its input ends. A request is the number of its words and then the words, one a
 * line. The answer is a line that starts with "answer: ". A failure ends the process.
 */
public class Helper {
    public static void main(String[] args) throws Exception {
        System.setProperty("sun.tools.attach.attachTimeout", "120000");
        // JDK 8 keeps the Attach API in tools.jar. Later ones have no such file, and the parent loader finds the class.
        URL tools = new File(System.getProperty("java.home"), "../lib/tools.jar").toURI().toURL();
        Class<?> api = new URLClassLoader(new URL[] {tools}).loadClass("com.sun.tools.attach.VirtualMachine");
        // System.in asks how much is available, which Wine cannot tell of Linux's pipes.
        FileInputStream input = new FileInputStream(FileDescriptor.in);
        BufferedReader in = new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8));
        for (String count = in.readLine(); count != null; count = in.readLine()) {
            String[] words = new String[Integer.parseInt(count)];
            for (int i = 0; i < words.length; i++) {
                words[i] = in.readLine();
            }
            String[] rest = Arrays.copyOfRange(words, 1, words.length);
            System.out.print("answer: " + (words[0].equals("javac") ? javac(rest) : attach(api, rest)) + "\n");
        }
    }

    private static String javac(String[] args) {
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, args) != 0) {
            System.exit(1);
        }
        return "compiled";
    }

    /** The arguments are the process id, the library and its options. */
    private static String attach(Class<?> api, String[] args) throws Exception {
        Object vm = api.getMethod("attach", String.class).invoke(null, args[0]);
        try {
            api.getMethod("loadAgentPath", String.class, String.class).invoke(vm, args[1], args[2]);
            return "attached";
        } catch (InvocationTargetException e) {
            if (!e.getCause().getClass().getSimpleName().equals("AgentInitializationException")) {
                throw e;
            }
            return "refused";
        } finally {
            api.getMethod("detach").invoke(vm);
        }
    }
}
