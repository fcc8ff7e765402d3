import java.io.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.charset.*;
import java.util.concurrent.*;

/**
 * Passes requests of HotSpot's attach protocol to the JVM whose process id is the argument, until its input ends.
 *
 * <p>A request is a command and three arguments, each in UTF-8 and followed by a NUL. An answer stands between two NULs,
 * apart from whatever this JVM prints. It is a line, and then a text: "ok" or "refused" with the reply, or "broken"
 * with why there is none.
 */
public class JvmtiRelay {
    /** The Attach API converts to the ANSI code page on Windows, and puts a "?" for what that lacks. */
    private static final Charset WIRE =
            Charset.forName(File.separatorChar == '\\' ? System.getProperty("sun.jnu.encoding") : "UTF-8");

    private static Object vm;
    private static Method execute;

    public static void main(String[] args) throws IOException {
        // On Windows, a request to a JVM that dies can wait for ever. That must not keep this one alive.
        Executor worker = Executors.newSingleThreadExecutor();
        while (true) {
            String command = read();
            String[] arguments = {read(), read(), read()};
            worker.execute(() -> {
                String answer = answer(args[0], command, arguments).replace('\0', ' ');
                byte[] bytes = ('\0' + answer + '\0').getBytes(StandardCharsets.UTF_8);
                System.out.write(bytes, 0, bytes.length);
                System.out.flush();
            });
        }
    }

    private static String read() throws IOException {
        ByteArrayOutputStream word = new ByteArrayOutputStream();
        for (int next; (next = System.in.read()) != 0; word.write(next)) {
            if (next < 0) {
                System.exit(0);
            }
        }
        return word.toString("UTF-8");
    }

    private static String answer(String pid, String command, String[] arguments) {
        for (String argument : arguments) {
            if (!WIRE.newEncoder().canEncode(argument)) {
                return "broken\nthe JVM takes text in the code page " + WIRE + ", which cannot hold `" + argument + "`";
            }
        }
        try (InputStream in = send(pid, command, arguments)) {
            ByteArrayOutputStream reply = new ByteArrayOutputStream();
            byte[] buffer = new byte[8192];
            for (int length; (length = in.read(buffer)) >= 0; ) {
                reply.write(buffer, 0, length);
            }
            return "ok\n" + new String(reply.toByteArray(), WIRE);
        } catch (Throwable thrown) {
            Throwable cause = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
            String kind = cause.getClass().getSimpleName();
            if (kind.equals("AgentLoadException") || kind.equals("AttachOperationFailedException")) {
                // The API has put these words before the reply, or in place of an empty one.
                String added = "^(Failed to load agent library(: )?|Command failed in target VM)";
                return "refused\n" + cause.getMessage().replaceFirst(added, "");
            }
            return "broken\n" + cause;
        }
    }

    /** The public methods cannot list libraries, and misread the reply to a load from a JVM of another version. */
    private static InputStream send(String pid, String command, String[] arguments) throws Exception {
        if (vm == null) {
            // JDK 8 keeps the API in tools.jar. Later ones have no such file, and the parent loader finds the classes.
            URL tools = new File(System.getProperty("java.home"), "../lib/tools.jar").toURI().toURL();
            Class<?> api = new URLClassLoader(new URL[] {tools}).loadClass("sun.tools.attach.HotSpotVirtualMachine");
            execute = api.getDeclaredMethod("execute", String.class, Object[].class);
            execute.setAccessible(true);
            vm = api.getMethod("attach", String.class).invoke(null, pid);
        }
        return (InputStream) execute.invoke(vm, command, arguments);
    }
}
