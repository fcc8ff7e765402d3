import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Vector;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;

/** Goes on using what the JDK keeps to itself, after the agent has offered that to Java. Each argument is a step. */
public class Kept {
    volatile Object held = "kept";

    static Object[] scratch() {
        return new Object[1];
    }

    static Object[] buffers() {
        return null;
    }

    static byte[] read(byte[] into) {
        into[0] = 7;
        return into;
    }

    public static void main(String[] steps) throws Throwable {
        for (String step : steps) {
            if (step.equals("updater")) {
                Values.run(step, new Kept());
                AtomicReferenceFieldUpdater.newUpdater(Kept.class, Object.class, "held");
            } else if (step.startsWith("array")) {
                MethodHandle length = MethodHandles.lookup().findVirtual(String.class, "length", MethodType.methodType(int.class));
                Object[] local = {};
                Values.run(step, length.type());
                Arrays.fill(local, Object.class);
                Arrays.fill(scratch(), Object.class);
                try {
                    length.invokeWithArguments(new Object[] {new long[] {-1}});
                } catch (ClassCastException expected) {
                    System.out.print(step + " left: " + length.type() + "\n");
                }
            } else if (step.equals("own array")) {
                Values.run(step, null);
                byte[] into = {0};
                System.out.print("own array: " + (read(into) == into) + " " + into[0] + "\n");
            } else if (step.equals("collection")) {
                Object.class.getResource("Object.class").openStream().close();
                Values.run(step, new Vector<Object>(Arrays.asList(new int[0], "text")));
            } else if (step.equals("task")) {
                Files.exists(Paths.get("absent"));
                Values.run(step, new FutureTask<>(() -> {}, "done"));
                Files.exists(Paths.get("absent"));
            } else if (step.equals("bare")) {
                Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                instance.setAccessible(true);
                Method allocate = instance.getType().getMethod("allocateInstance", Class.class);
                Values.run(step, allocate.invoke(instance.get(null), javax.xml.namespace.QName.class));
            } else if (step.equals("freed")) {
                ByteBuffer buffer = ByteBuffer.allocateDirect(40 << 20), slice = buffer.slice();
                Object unaligned = asView(buffer.duplicate());
                Values.run("buffer", slice);
                Values.run("kept buffer", slice);
                buffers();
                Values.run("view", unaligned);
                free(buffer);
                Values.run("buffer", slice);
                Values.run("view", unaligned);
            } else {
                Object.class.getResource("Object.class").openStream().close();
                Values.run(step, Paths.get(System.getProperty("java.home"), "lib", "modules"));
            }
        }
    }

    /** Under `-XX:-UseUnalignedAccesses`, the view is not of a direct class. */
    static Object asView(ByteBuffer buffer) {
        ((java.nio.Buffer) buffer).position(1);
        return buffer.asLongBuffer();
    }

    /** As the JDK frees its temporary buffers. */
    static void free(ByteBuffer buffer) throws ReflectiveOperationException {
        Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        try {
            instance.getType().getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), buffer);
        } catch (NoSuchMethodException old) {
            Method cleaner = Class.forName("sun.nio.ch.DirectBuffer").getMethod("cleaner");
            cleaner.getReturnType().getMethod("clean").invoke(cleaner.invoke(buffer));
        }
    }
}
