import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.Collections;
import java.util.List;

/** What javac makes of the constructs that matter to the patcher. */
public class Subject extends Drive.Base implements SubjectFace {
    static final Object LOCK = new Object();

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Marked {}

    Subject(int x) {
        super(new StringBuilder(x > 0 ? "a" : "").length() * x);
    }

    static byte b() { return -2; }
    static char c() { return '\uffff'; }
    static long j() { return 1L << 40; }
    static float f() { return -1f; }
    static double d() { return 1d; }

    synchronized int locked(long wide, int x) {
        synchronized (LOCK) {
            try {
                if (wide > 0) return divide(x);
            } finally {
                wide++;
            }
        }
        return 0;
    }

    static String scopes(int x) {
        if (x < 0) return null;
        String inner;
        {
            @Marked List<String> list = Collections.emptyList();
            inner = Drive.variables();
        }
        return inner + "/ " + Drive.variables();
    }

    public static String run(int x) {
        new Subject(x).locked(1, x);
        return b() + c() + j() + f() + d() + " " + scopes(x);
    }
}
