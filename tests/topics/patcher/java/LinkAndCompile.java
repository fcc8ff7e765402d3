import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/** Links each class that a file lists, and then runs javac with the other arguments. */
public class LinkAndCompile {
    public static void main(String[] args) throws Exception {
        int linked = 0;
        for (String name : Files.readAllLines(Paths.get(args[0]))) {
            Class<?> type = Class.forName(name.replace('/', '.'), false, ClassLoader.getSystemClassLoader());
            if (!type.getResource("/" + name + ".class").getProtocol().equals("file")) {
                throw new AssertionError(name + " is the JDK's own");
            }
            try {
                // HotSpot links a class, and so verifies it, before it lists members.
                type.getDeclaredConstructors();
                linked++;
            } catch (VerifyError error) {
                System.out.print("rejected " + name + "\n");
                error.printStackTrace();
            }
        }
        Object javac = Class.forName("com.sun.tools.javac.Main").getMethod("compile", String[].class)
                .invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
        System.out.print("linked=" + linked + " javac=" + javac + "\n");
    }
}
