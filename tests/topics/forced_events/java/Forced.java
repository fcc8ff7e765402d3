/** Has a method compiled, and then calls the agent. */
public class Forced {
    static native void run(String step, Object subject);

    static int hot(int x) {
        return 31 * x + 1;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 50_000; i++) {
            hot(i);
        }
        run("", null);
    }
}
