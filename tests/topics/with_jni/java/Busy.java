/** Collects once, and keeps the compiler busy until standard input has a line. */
public class Busy {
    static volatile int sink;

    public static void main(String[] args) throws java.io.IOException {
        System.gc();
        Runnable work = () -> sink += Integer.toString(sink).hashCode();
        while (System.in.available() == 0) {
            for (int i = 0; i < 10000; i++) work.run();
        }
    }
}
