import java.util.ArrayList;
import java.util.List;

/** Classes in numbers, and classes that a pattern only brushes. */
public class Herd extends ClassLoader {
    public static class Working { static double work() { return Double.NaN; } }
    public static class Idle { static double rest() { return Double.NaN; } }
    /** It has the name in its pool, but no such method. */
    public static class Calling { static double call() { return Working.work(); } }

    public static class Sound0000 { public void work() {} }
    public static class Needy0000 { public RuntimeException work() { return new Present(); } }
    @SuppressWarnings("serial") public static class Present extends RuntimeException {}
    public static class Wide0000 { void a() {} void b() {} void c() {} void d() {} void e() {} void f() {} void g() {} }

    static final List<Class<?>> KEPT = new ArrayList<>();

    Class<?> define(byte[] template, int number) {
        byte[] bytes = Rival.replace(Rival.replace(template, "0000", String.valueOf(10_000 + number).substring(1)), "Present", "Missing");
        return defineClass(null, bytes, 0, bytes.length);
    }

    public static void few() throws Exception {
        Working.work();
        Idle.rest();
        Class.forName("Herd$Calling", false, Herd.class.getClassLoader());
    }

    public static void link() { Calling.call(); }

    /** None is linked, and every twentieth cannot be. */
    public static void many() throws Exception {
        Herd loader = new Herd();
        byte[] sound = Rival.classFile("Herd$Sound0000"), needy = Rival.classFile("Herd$Needy0000");
        for (int number = 1; number <= 200; number++) {
            KEPT.add(loader.define(number % 20 == 0 ? needy : sound, number));
        }
    }

    public static void work() throws Exception {
        for (Class<?> kept : KEPT) {
            if (kept.getName().contains("Sound")) {
                kept.getMethod("work").invoke(kept.getConstructor().newInstance());
            }
        }
    }

    /** Each has a loader of its own, and is dropped. The last stays. */
    public static void churn() throws Exception {
        byte[] wide = Rival.classFile("Herd$Wide0000");
        for (int number = 1; number < 4000; number++) {
            new Herd().define(wide, number);
            if (number % 500 == 0) {
                System.gc();
            }
        }
        System.gc();
        KEPT.add(new Herd().define(wide, 4000));
        KEPT.get(0).getConstructor().newInstance();
    }
}
