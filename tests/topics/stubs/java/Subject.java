/** The methods that are watched. */
public class Subject {
    static boolean isTrue() { return true; }
    static byte aByte() { return -2; }
    static char aChar() { return '\uffff'; }
    static short aShort() { return -3; }
    static int anInt() { return Integer.MIN_VALUE; }
    static long aLong() { return Long.MIN_VALUE + 1; }
    static float aFloat() { return -1.5f; }
    static double aDouble() { return 0.1; }
    static Object aNull() { return null; }
    static void nothing() {}
    String anObject() { return "text"; }
    void fail() { throw new IllegalStateException("thrown"); }

    static int outer() { return inner() + 1; }
    static int inner() { return 41; }
    static void sleep() throws InterruptedException { Thread.sleep(25); }

    @Override
    public String toString() { return "subject"; }
}
