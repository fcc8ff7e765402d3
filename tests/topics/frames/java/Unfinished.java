import java.lang.reflect.Field;

/** Offers the agent a string whose constructor has not run, as a variable or as a result. */
public class Unfinished {
    static String given() {
        return "own";
    }

    static String variable(String text, Object offer) {
        Places.run("unfinished variable", offer);
        return text;
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Object offer = unsafe.getMethod("allocateInstance", Class.class).invoke(instance.get(null), String.class);
        if (args[0].equals("result")) Places.run("unfinished result", offer);
        String text = args[0].equals("result") ? given() : variable("own", offer);
        System.out.print("got " + text.intern() + "\n");
    }
}
