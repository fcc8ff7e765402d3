import java.io.DataInputStream;
import java.io.IOException;
import java.util.concurrent.CyclicBarrier;

/** Has two threads on which the agent changes one class. */
public class Rivals {
    static final CyclicBarrier BOTH = new CyclicBarrier(2);

    static native void run(String step, Object subject);

    static class Base {}

    static class Verified extends Base {}

    static class Linked {
        static Base loadsWhenLinked() {
            return new Verified();
        }
    }

    static class Cue {}

    static void meet() throws Exception {
        BOTH.await();
    }

    static void linkWhileLoading() throws InterruptedException {
        Thread loader = new Thread(() -> new Cue());
        loader.start();
        new Linked();
        loader.join();
    }

    static byte[] classFile() throws IOException {
        try (DataInputStream in = new DataInputStream(Rivals.class.getResourceAsStream("Rivals$Woven.class"))) {
            byte[] bytes = new byte[in.available()];
            in.readFully(bytes);
            return bytes;
        }
    }

    static class Woven {
        static void call() {}
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("linking")) {
            linkWhileLoading();
        } else {
            Woven.call();
            run(args[0], classFile());
        }
    }
}
