import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.*;
import java.util.concurrent.*;

/** Offers the agent objects to call, read and describe. */
public class Values {
    static native void run(String step, Object subject);

    interface Named {
        String LABEL = String.valueOf("label");

        default String name() {
            return "named";
        }
    }

    static class Base {
        private final int hidden = 1;
        private final long inherited = 1L << 40;

        private String secret() {
            return "secret";
        }

        Object covariant() {
            return "base";
        }
    }

    static class Subject extends Base implements Named {
        static int made;
        final String hidden = "own";
        final Integer boxed = 7;
        final int[] numbers = {1, 2, 3};
        String nothing;

        @Override
        String covariant() {
            return "subject";
        }

        String pick(int value) { return "int"; }
        String pick(long value) { return "long"; }
        String pick(double value) { return "double"; }
        String pick(Object value) { return "Object"; }
        String pick(CharSequence value) { return "CharSequence"; }
        String pick(String value) { return "String"; }
        String pick(int[] value) { return "int[]"; }

        String both(String one, Object other) { return "first"; }
        String both(Object one, String other) { return "second"; }

        long twice(long value) { return 2 * value; }
        Object same(Object value) { return value; }
        int size(List<?> list) { return list.size(); }
        void count() { made++; }
        void fail() { throw new IllegalStateException("no"); }

        String all(boolean z, byte b, char c, short s, int i, long j, float f, double d) {
            return z + " " + b + " " + c + " " + s + " " + i + " " + j + " " + f + " " + d;
        }
    }

    static class Lazy {
        static String state = String.valueOf("initialized");

        static int add(int one, int other) { return one + other; }
    }

    static class Broken {
        static int value = Integer.parseInt("none");
    }

    /** Two loaders define it. */
    public static class Twin {
        static int own = 5;

        public String meet(Twin other) { return "met"; }
        public String meet(Missing other) { return "missing"; }
    }

    static class Missing {}

    static class Isolated extends ClassLoader {
        Isolated() {
            super(null);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!name.equals("Values$Twin")) {
                throw new ClassNotFoundException(name);
            }
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (InputStream in = Values.class.getResourceAsStream(name + ".class")) {
                for (int next; (next = in.read()) >= 0; ) {
                    bytes.write(next);
                }
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
            return defineClass(name, bytes.toByteArray(), 0, bytes.size());
        }
    }

    enum Size { SMALL, LARGE {} }

    /** Whatever Java a description ran would show. */
    static class Node {
        static int ignored;
        int id;
        Object next;

        Node(int id, Object next) {
            this.id = id;
            this.next = next;
        }

        @Override
        public String toString() {
            System.out.print("application code ran\n");
            return "";
        }
    }

    static class Sly extends ArrayList<Object> {
        private static final long serialVersionUID = 1;
        final int size = 1000;

        @Override
        public Iterator<Object> iterator() {
            System.out.print("application code ran\n");
            return super.iterator();
        }
    }

    static class Colliding {
        @Override
        public int hashCode() { return 1; }

        @Override
        public boolean equals(Object other) { return this == other; }
    }

    static <M extends Map<Object, Object>> M fill(M map, int count) {
        for (int i = 0; i < count; i++) {
            map.put(i, "v" + i);
        }
        return map;
    }

    static Object unfinished(Class<?> type) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        return unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), type);
    }

    static void describe() throws ReflectiveOperationException {
        Node cycle = new Node(1, null);
        cycle.next = new Node(2, cycle);
        Sly sly = new Sly();
        sly.add(1);
        char[] huge = new char[1_000_000];
        Arrays.fill(huge, 'x');
        Map<Object, Object> sparse = new HashMap<>(1 << 20);
        sparse.put(60_000, "far");
        Map<Object, Object> crowded = new ConcurrentHashMap<>(256);
        for (int i = 0; i < 9; i++) {
            crowded.put(new Colliding(), 0);
        }
        Object[] all = {
            "null", null,
            "string", "a \"b\"\n\u0000\u00e9",
            "boxes", new Object[] {true, (byte) -1, 'c', '\ud800', (short) 2, 3, 4L, 0.5f, 1e100},
            "primitives", new Object[] {new boolean[] {true}, new byte[] {-1}, new char[] {'c'}, new short[] {2},
                new int[] {3}, new long[] {4}, new float[] {5}, new double[] {6}, new int[0]},
            "enums", Size.values(),
            "classes", new Object[] {int.class, String[].class},
            "exception", new IllegalStateException("no"),
            "deep", new Node(1, new Node(2, new Node(3, null))),
            "cycle", cycle,
            "shared", new Object[] {sly, sly},
            "huge string", new String(huge),
            "huge inside", new Node(1, new String(huge)),
            "huge array", new long[1_000_000],
            "unfinished", new Object[] {unfinished(String.class), unfinished(ArrayList.class), unfinished(TreeMap.class)},
            "lists", new Object[] {new ArrayList<>(Arrays.asList(1, null)), new LinkedList<>(Arrays.asList(1, 2)),
                Arrays.asList(3), new Vector<>(Arrays.asList(4)), new CopyOnWriteArrayList<>(Arrays.asList(5)),
                Collections.emptyList(), Collections.singletonList(6), Collections.unmodifiableList(Arrays.asList(7))},
            "maps", new Object[] {fill(new HashMap<>(), 2), fill(new LinkedHashMap<>(), 2), fill(new TreeMap<>(), 3),
                fill(new ConcurrentHashMap<>(), 2), new HashMap<>(), Collections.singletonMap(1, null),
                Collections.synchronizedMap(fill(new HashMap<>(), 1))},
            "sets", new Object[] {new HashSet<>(Arrays.asList(2, 1)), new LinkedHashSet<>(Arrays.asList(2, 1)),
                new TreeSet<>(Arrays.asList(2, 1))},
            "long", Collections.nCopies(10, new String(huge, 0, 100)).toArray(),
            "large tree", fill(new TreeMap<>(), 100_000),
            "large map", fill(new HashMap<>(), 1000),
            "sparse", sparse,
            "crowded", crowded,
        };
        for (int i = 0; i < all.length; i += 2) {
            run("describe " + all[i], all[i + 1]);
        }
        if (!System.getProperty("java.version").startsWith("1.")) {
            run("describe immutable", Class.forName("Immutable").getDeclaredMethod("all").invoke(null));
        }
    }

    static WeakReference<?> twins() throws ReflectiveOperationException {
        ClassLoader loader = new Isolated();
        Object twin = loader.loadClass("Values$Twin").getConstructor().newInstance();
        run("twins", Arrays.asList(twin, new Twin()));
        return new WeakReference<>(loader);
    }

    static String given() {
        return "own";
    }

    static void offerUnfinished() throws ReflectiveOperationException {
        run("unfinished", Arrays.asList(unfinished(String.class), unfinished(Isolated.class), unfinished(Method.class),
            unfinished(Field.class), unfinished(Constructor.class), unfinished(MethodType.class), MethodHandles.lookup()));
        System.out.print("given " + given().intern() + "\n");
        java.nio.ByteBuffer.allocateDirect(8);
        run("finished getter", MethodHandles.lookup().findGetter(Holder.class, "held", Object.class));
        if (!System.getProperty("java.version").startsWith("1.")) {
            run("unfinished variable", unfinished(Class.forName("java.lang.invoke.VarHandleInts$Array")));
        }
    }

    static final class Holder {
        Object held = "kept";
    }

    static final Object[] HOLDERS = {new Holder()};

    static final class Unloaded {}

    static Object garbage;

    static void offerNewClass() throws ReflectiveOperationException {
        run("unfinished class", null);
        // The new interval holds from the next sample on.
        for (int i = 0; i < 32; i++) garbage = new byte[1 << 20];
        System.out.print("loaded " + Class.forName("Values$Unloaded").getName() + "\n");
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        if (args.length > 0) {
            if (args[0].equals("class")) offerNewClass(); else offerUnfinished();
            return;
        }
        run("calls", new Subject());
        run("fields", new Subject());
        run("statics", null);
        run("jdk", java.nio.file.Paths.get("a", "b"));
        run("many", new Subject());
        describe();
        WeakReference<?> loader = twins();
        for (int i = 0; i < 20 && loader.get() != null; i++) {
            System.gc();
        }
        System.out.print("loader collected: " + (loader.get() == null) + "\n");
    }
}
