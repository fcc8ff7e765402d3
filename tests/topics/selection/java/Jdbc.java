import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Map;

/** A small driver and its users. No class in it is loaded before a step needs it. */
public class Jdbc {
    interface Statement { default void executeLarge() {} void execute(String sql); }
    interface Prepared extends Statement {}
    abstract static class Base implements Prepared {}
    static class Driver extends Base {
        @Override public void execute(String sql) {}
        void execute(String sql, int[] keys) {}
        void execute(Map.Entry<String, String> pair) {}
    }
    static class Pool extends Base {
        private final Driver driver = new Driver();
        @Override public void execute(String sql) { driver.execute(sql); }
    }
    static class Task {}
    static class Command extends Task { void execute(String sql) {} }

    @Retention(RetentionPolicy.RUNTIME) @interface Timed { Class<?>[] of() default {}; Thread.State in() default Thread.State.NEW; }
    @Retention(RetentionPolicy.RUNTIME) @Repeatable(Roles.class) @interface Role { String value(); }
    @Retention(RetentionPolicy.RUNTIME) @interface Roles { Role[] value(); }
    @Timed static class Whole { void one() {} }
    static class Part {
        @Timed(of = {int.class, Part.class}, in = Thread.State.BLOCKED) @Role("a") @Role("b") void marked() {}
        void plain() {}
    }
    static class OnlyField { @Timed int field; void plain() {} }

    /** By reflection, since verifying this class would load the others, and their supertypes first. */
    private static Object make(String name) throws Exception {
        return Class.forName("Jdbc$".concat(name)).getDeclaredConstructor().newInstance();
    }

    public static void load() throws Exception {
        for (String name : "Driver Pool Command Whole Part OnlyField".split(" ")) {
            Class.forName("Jdbc$".concat(name), false, Jdbc.class.getClassLoader());
        }
    }

    public static void loadParents() throws Exception {
        // As the verifier does, which leaves them unlinked.
        Class.forName("Jdbc$Task", false, Jdbc.class.getClassLoader());
        Class.forName("Jdbc$Base", false, Jdbc.class.getClassLoader());
    }

    public static void work() throws Exception {
        Driver driver = (Driver) make("Driver");
        driver.execute("a", null);
        driver.execute((Map.Entry<String, String>) null);
        driver.executeLarge();
        ((Pool) make("Pool")).execute("b");
        ((Command) make("Command")).execute("c");
        ((Whole) make("Whole")).one();
        ((Part) make("Part")).marked();
        ((Part) make("Part")).plain();
        ((OnlyField) make("OnlyField")).plain();
    }
    public static void idle() {}
}
