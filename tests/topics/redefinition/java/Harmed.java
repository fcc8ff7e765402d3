import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Defines the class `T` from files, and has the agent `redefinition` take the other steps on the latest. */
public class Harmed {
    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass("T", bytes, 0, bytes.length);
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    public @interface Typed {}

    static class Base {
        native int own();

        native int a_wrapped();

        int wrapped() {
            return a_wrapped();
        }
    }

    static class Heir extends Base {
        native int my_hashCode();

        native int myhashCode();

        static native int my_own();

        static native int b_wrapped();
    }

    /** As an agent leaves a class whose `hashCode` was native. */
    @SuppressWarnings("overrides")
    static class Wrapper {
        native int my_hashCode();

        @Override
        public int hashCode() {
            return my_hashCode();
        }
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        Class<?> subject = Heir.class;
        for (String step : args) {
            if (step.startsWith("define ")) {
                subject = new Definer().define(Files.readAllBytes(Paths.get(System.getenv("FILES"), step.substring(7))));
                Method go = subject.getMethod("go");
                try {
                    go.invoke(null);
                } catch (InvocationTargetException e) {
                    if (!(e.getCause() instanceof BootstrapMethodError)) {
                        throw e;
                    }
                    System.out.print("a constant has failed\n");
                }
            } else if (step.startsWith("take ")) {
                subject = Class.forName("Harmed$" + step.substring(5));
            } else if (step.equals("reflect")) {
                Object component = ((Object[]) Class.class.getMethod("getRecordComponents").invoke(subject))[0];
                Object type = component.getClass().getMethod("getAnnotatedType").invoke(component);
                System.out.print("reflected " + subject.getDeclaredFields()[0].getName() + ": " + type + "\n");
            } else if (step.equals("hash")) {
                System.out.print("hashes " + (new Object().hashCode() == 7) + " " + new Wrapper().hashCode() + "\n");
            } else {
                Redefined.run(step, subject);
            }
        }
    }
}
