import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A step that is a number sets a breakpoint at that index in each method of a class. */
public class Breakpoints {
    static final int METHODS = 1000;

    static native void run(String step, Object subject);

    static class Caller {
        static String call(Runnable first, MethodHandle handle) throws Throwable {
            first.run();
            return (String) handle.invokeExact();
        }
    }

    /** The other version of `Caller.call` has the same opcodes, and calls an ordinary method. */
    static void changeCallee() throws Throwable {
        byte[] same;
        try (DataInputStream in = new DataInputStream(Caller.class.getResourceAsStream("Breakpoints$Caller.class"))) {
            same = new byte[in.available()];
            in.readFully(same);
        }
        String text = new String(same, StandardCharsets.ISO_8859_1);
        byte[] other = text.replace("\13invokeExact", "\10toString").getBytes(StandardCharsets.ISO_8859_1);
        MethodHandle handle = MethodHandles.constant(String.class, "constant");
        Runnable change = () -> {
            run("redefine", same);
            run("redefine", other);
            run("7", Caller.class);
        };
        System.out.print("gave " + Caller.call(change, handle) + "\n");
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) throws ClassNotFoundException {
            return Class.forName(defineClass(null, bytes, 0, bytes.length).getName(), true, this);
        }
    }

    /** A class of empty static methods. */
    static byte[] classFile(int methods) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        shorts(out, 0, 52, 7 + methods);
        String[] texts = {"Empty", "java/lang/Object", "()V", "Code"};
        for (int i = 0; i < texts.length + methods; i++) {
            out.write(1);
            out.writeUTF(i < texts.length ? texts[i] : "m" + (i - texts.length));
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        shorts(out, 0x21, 5 + methods, 6 + methods, 0, 0, methods);
        for (int i = 0; i < methods; i++) {
            shorts(out, 9, 5 + i, 3, 1, 4, 0, 13, 0, 0, 0, 1);
            out.write(0xb1);
            shorts(out, 0, 0);
        }
        shorts(out, 0);
        return bytes.toByteArray();
    }

    static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }

    /** Fills metaspace up to a size, and then has breakpoints set in methods that have not run. */
    static void fill(long size) throws Exception {
        MemoryPoolMXBean metaspace = null;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            metaspace = pool.getName().equals("Metaspace") ? pool : metaspace;
        }
        byte[] large = classFile(METHODS);
        byte[] small = classFile(10);
        List<Class<?>> all = new ArrayList<>();
        while (metaspace.getUsage().getCommitted() < size) {
            all.add(new Loader().define(all.size() < 4 ? large : small));
        }
        for (Class<?> each : all.subList(0, 4)) {
            run("0", each);
        }
        Method last = all.get(3).getMethod("m" + (METHODS - 1));
        last.invoke(null);
    }

    public static void main(String[] args) throws Throwable {
        if (args[0].equals("callee")) {
            changeCallee();
        } else {
            fill(Long.parseLong(args[0]));
        }
    }
}
