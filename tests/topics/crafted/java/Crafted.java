import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Calls `T.m` of the class file that is named, with a `long[]`. */
public class Crafted extends ClassLoader {
    public static void main(String[] args) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(args[0]));
        Method method = new Crafted().defineClass("T", bytes, 0, bytes.length).getMethod("m", long[].class);
        Class.forName("Crafted", false, Crafted.class.getClassLoader());
        method.invoke(null, (Object) new long[1]);
        System.out.print("returned\n");
    }
}
