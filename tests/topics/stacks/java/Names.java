import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Array;
import java.util.AbstractMap;

/** Has the agent describe objects and a stack, and prints Java's own descriptions. */
public class Names {
    private static PrintStream out;

    public static void main(String[] args) throws IOException, InterruptedException {
        out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, "UTF-8");
        Runnable hidden = () -> {};
        Object[] objects = {
            new Object(), new Names(), new Object() {}, new AbstractMap.SimpleEntry<>(1, 2),
            new boolean[0], new byte[0], new char[0], new short[0], new int[0][], new long[0], new float[0],
            new double[0], new String[0][][], hidden, Array.newInstance(hidden.getClass(), 0),
        };
        for (Object object : objects) {
            out.print("java class " + object.getClass().getTypeName() + "\n");
            synchronized (object) {
                object.wait(1);
            }
        }
        Thread thread = new Deep();
        thread.start();
        thread.join();
    }

    static final class Deep extends Thread {
        Deep() {
            super("w\u00f6rker \ud83e\udd80");
        }

        @Override
        public void run() {
            try {
                descend(3);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        private synchronized void descend(int depth) throws InterruptedException {
            if (depth == 0) {
                // On one line, so that both traces have the same line number.
                print(new Throwable()); wait(2);
            } else if (depth % 2 == 0) {
                descend(depth - 1);
            } else {
                descend(depth - 1);
            }
        }

        private void print(Throwable here) {
            for (StackTraceElement frame : here.getStackTrace()) {
                out.print("java frame " + frame + "\n");
            }
        }
    }
}
