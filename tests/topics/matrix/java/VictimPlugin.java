/** Defined again and again by a new loader, compiled, and unloaded. */
public class VictimPlugin implements Runnable {
    static int total;

    int own;

    static native void idle();

    static int hot(int number) {
        return number * 31 + total;
    }

    @Override
    public void run() {
        for (int i = 0; i < 3000; i++) {
            own += hot(i);
        }
    }
}
