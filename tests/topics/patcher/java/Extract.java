import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.stream.Stream;

/** Writes the classes of each module to a file of its name: for each its name, its length and its bytes. */
public class Extract {
    public static void main(String[] args) throws IOException {
        Path out = Paths.get(args[0]);
        if (System.getProperty("java.specification.version").equals("1.8")) {
            FileSystem runtime = jar("lib/rt.jar");
            write(out.resolve("java.base"), runtime.getPath("/"), ".*");
            write(out.resolve("java.sql"), runtime.getPath("/"), "javax?/sql/.*");
            write(out.resolve("jdk.compiler"), jar("../lib/tools.jar").getPath("/"), "com/sun/(source|tools/javac)/.*");
            return;
        }
        for (String module : new String[] {"java.base", "java.sql", "jdk.compiler"}) {
            Path root = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules", module);
            write(out.resolve(module), root, "(?!module-info).*");
        }
    }

    static FileSystem jar(String path) throws IOException {
        return FileSystems.newFileSystem(Paths.get(System.getProperty("java.home"), path), (ClassLoader) null);
    }

    static void write(Path file, Path root, String pattern) throws IOException {
        try (Stream<Path> paths = Files.walk(root);
                DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
            for (Path path : (Iterable<Path>) paths::iterator) {
                String name = root.relativize(path).toString();
                if (name.endsWith(".class") && name.matches(pattern)) {
                    byte[] bytes = Files.readAllBytes(path);
                    out.writeUTF(name.substring(0, name.length() - ".class".length()));
                    out.writeInt(bytes.length);
                    out.write(bytes);
                }
            }
        }
    }
}
