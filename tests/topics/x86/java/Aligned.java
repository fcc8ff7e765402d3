/** Calls into the agent from interpreted and from compiled code. */
public class Aligned {
    static Object garbage;

    static native void bound();

    static native void finish();

    static void watched(int round) {
        garbage = new byte[1000];
        bound();
        if (round % 1000 == 0) {
            try {
                throw new IllegalStateException();
            } catch (IllegalStateException expected) {
                garbage = expected;
            }
        }
    }

    public static void main(String[] args) {
        for (int round = 0; round < 50_000; round++) {
            watched(round);
        }
        System.gc();
        finish();
    }
}
