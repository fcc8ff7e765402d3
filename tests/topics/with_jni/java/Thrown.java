import java.lang.reflect.InvocationTargetException;

/** Calls the method that -Dmethod names, and says how the call ended. */
public class Thrown {
    static class Wordless extends Exception {
        private static final long serialVersionUID = 1;
    }

    static class Failing extends Exception {
        private static final long serialVersionUID = 1;

        Failing(String message) { throw new IllegalStateException("from the constructor"); }
    }

    /** JDK 8 does not enter an empty method that is called by reflection. */
    static int calls;

    static void onEntry() { System.out.print("body\n"); }

    static void onExit() { System.out.print("body\n"); }

    static void missingClass() { calls++; }

    static void notThrowable() { calls++; }

    static void noConstructor() { calls++; }

    static void failingConstructor() { calls++; }

    public static void main(String[] args) throws ReflectiveOperationException {
        try {
            Thrown.class.getDeclaredMethod(System.getProperty("method")).invoke(null);
            System.out.print("returned\n");
        } catch (InvocationTargetException thrown) {
            System.out.print(String.valueOf(thrown.getCause()).concat("\n"));
        }
    }
}
