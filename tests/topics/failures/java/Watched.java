/** Has the agent watch a method, calls it twice, and then calls a native method that fails. */
public class Watched {
    static native void run(String step, Object subject);

    static native long unprintable();

    static int watched() {
        return 1;
    }

    public static void main(String[] args) {
        run(args[0], null);
        System.out.print(args[0] + " gave " + (watched() + watched()) + "\n");
        System.out.print("unprintable gave " + unprintable() + "\n");
    }
}
