public class Price {
    /** Since JDK 9, the literal is an argument of a bootstrap method. */
    static String version(String suffix) { return "first" + suffix; }

    public static int other(int key) {
        switch (key) {
            case 1: return 7;
            case 100: return 70_000;
            default: return key > 0 ? 1 : 2;
        }
    }

    public static void call() { new Object(); }
}
