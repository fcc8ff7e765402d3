import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** Does what its arguments say, and then what each line of standard input says. The methods to trace are Work's. */
public class Traced {
    static class Base {
        Base() {
            throw new ArithmeticException();
        }
    }

    static class Work extends Base {
        static double leaf() {
            return 1.5;
        }

        static void nest(int depth) {
            if (depth > 0) nest(depth - 1);
            else leaf();
        }

        static void fail(int depth) {
            if (depth > 0) fail(depth - 1);
            throw new IllegalStateException();
        }

        static void collect() {
            System.gc();
        }

        static void slow() {
            long start = System.nanoTime();
            while (System.nanoTime() - start < 300_000_000) LockSupport.parkNanos(10_000_000);
        }

        /** A virtual thread leaves its carrier in here. */
        static void hop() {
            for (int i = 0; i < 5; i++) {
                LockSupport.parkNanos(1_000_000);
                leaf();
            }
        }

        static void after() {
            leaf();
        }

        /** The agent `waiting_code` prints this method's code. */
        static synchronized void show() throws InterruptedException {
            Work.class.wait(1);
        }
    }

    static void runAll(Thread... threads) throws InterruptedException {
        for (Thread thread : threads) thread.start();
        for (Thread thread : threads) thread.join();
    }

    static Thread virtual(String name) throws Exception {
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        type.getMethod("name", String.class).invoke(builder, name);
        return (Thread) type.getMethod("unstarted", Runnable.class).invoke(builder, (Runnable) Work::hop);
    }

    static void run(String command) throws Exception {
        switch (command) {
            case "leaf": Work.leaf(); break;
            case "collect": Work.collect(); break;
            case "slow": Work.slow(); break;
            case "show": Work.show(); break;
            case "virtual": runAll(virtual("v1"), virtual("v2"), virtual("")); break;
            case "threads":
                Runnable nests = () -> {
                    for (int i = 0; i < 500; i++) Work.nest(3);
                };
                runAll(new Thread(nests, "worker"), new Thread(nests, "worker"), new Thread(nests, "\"odd\0\n\ud83d\ude00"));
                break;
            case "fail":
                try {
                    Work.fail(1);
                } catch (IllegalStateException expected) {
                    break;
                }
                throw new AssertionError();
            case "construct":
                try {
                    new Work();
                } catch (ArithmeticException expected) {
                    Work.after();
                }
                break;
            case "flood":
                char[] name = new char[100_000];
                Arrays.fill(name, 'n');
                for (int i = 0; i < 200; i++) runAll(new Thread(Work::leaf, new String(name)));
                break;
            default: throw new IllegalArgumentException(command);
        }
        System.out.print("did " + command + "\n");
    }

    public static void main(String[] args) throws Exception {
        for (String command : args) run(command);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = in.readLine()) != null; ) run(line);
    }
}
