import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** Calls `Subject.run` with 0, 1 and 2 in each given folder, and prints the outcomes and the probes' events. */
public class Drive {
    static final long START = System.nanoTime();
    static final StringBuilder events = new StringBuilder();

    /** A superclass that is never woven. */
    public static class Base {
        public Base(int x) {
            if (x == 1) throw new IllegalStateException();
        }
    }

    static native void listen();

    /** The variables in scope in the caller. */
    public static native String variables();

    static void event(int kind, Thread thread, Object self, int id, long start, long elapsed, long bits, Object object) {
        // Above the woven method are its wrapper, the native and this method.
        String method = new Throwable().getStackTrace()[3].getMethodName();
        boolean timed = kind >= 1;
        if (thread != Thread.currentThread() || id != method.hashCode()
                || timed && (start - START < 0 || elapsed < 0 || elapsed > System.nanoTime() - start)) {
            events.append(" WRONG");
        }
        events.append(' ').append("><!()".charAt(kind));
        if (kind < 3) events.append(self == null ? "" : "this.").append(method.replaceAll("[<>]", ""));
        if (bits != 0) events.append('=').append(Long.toHexString(bits));
        if (object != null) events.append('=').append(object.getClass().getSimpleName().replace("Exception", ""));
    }

    static String outcome(Method run, int x) throws IllegalAccessException {
        try {
            return String.valueOf(run.invoke(null, x));
        } catch (InvocationTargetException wrapped) {
            StringBuilder text = new StringBuilder(wrapped.getCause().getClass().getSimpleName());
            for (StackTraceElement frame : wrapped.getCause().getStackTrace()) {
                if (!frame.getClassName().startsWith("Subject")) continue;
                text.append(' ').append(frame.getMethodName()).append(':').append(frame.getLineNumber());
            }
            return text.toString();
        }
    }

    public static void main(String[] args) throws Exception {
        if (Boolean.getBoolean("listen")) listen();
        for (String folder : args[1].split(",")) {
            Method run = new Folder(Paths.get(args[0], folder)).loadClass("Subject").getMethod("run", int.class);
            for (int x = 0; x < 3; x++) {
                System.out.print("outcome " + folder + " " + outcome(run, x) + "\n");
                System.out.print("events " + folder + " " + events.toString().trim() + "\n");
                events.setLength(0);
            }
        }
    }

    /** Prefers its own classes to its parent's. */
    static class Folder extends ClassLoader {
        final Path path;

        Folder(Path path) {
            this.path = path;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Subject")) return super.loadClass(name, resolve);
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            try {
                byte[] bytes = Files.readAllBytes(path.resolve(name + ".class"));
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }
    }
}
