import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** Does what its arguments name and then what its input does, each on a thread of that name, and says what time that took. */
@SuppressWarnings("restricted")
public class Spin {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final Object MONITOR = new Object();
    static volatile long sink = 1;

    /** Its hot code is compiled before the next line of input, and its initialization ends with the program. */
    static class Initializing {
        static {
            burn(700_000);
            System.out.print("initializing\n");
            try {
                System.in.read();
            } catch (java.io.IOException e) {
                System.exit(3);
            }
            burn(3_000_000);
            System.out.print("initializing_cpu=" + THREADS.getCurrentThreadCpuTime() + "\n");
            System.exit(0);
        }

        static void work() {
            long x = sink | 1;
            for (int i = 0; i < 2000; i++) x = inlined(x);
            sink = x;
        }

        static void burn(long micros) {
            long end = THREADS.getCurrentThreadCpuTime() + micros * 1000;
            while (THREADS.getCurrentThreadCpuTime() < end) work();
        }
    }

    static native boolean isPollInterrupted();

    static native void takeSignals();

    static native void startRival();

    /** It has no safepoint, so a sampler that waits for one blames the caller. */
    static long inlined(long x) {
        for (int i = 0; i < 64; i++) x = (x ^ (x >>> 29)) * 0x9E3779B97F4A7C15L;
        return x;
    }

    static void outer(int rounds) {
        long x = sink | 1;
        for (int i = 0; i < rounds; i++) x = inlined(x);
        sink = x;
    }

    static void burn(long micros) {
        long end = THREADS.getCurrentThreadCpuTime() + micros * 1000;
        while (THREADS.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 20; i++) outer(100);
        }
    }

    static long cold(long x) {
        return x + 1;
    }

    static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        else burn(100_000);
    }

    static void onVirtualThread() {
        try {
            Thread.yield();
            for (int i = 0; i < 1000; i++) isPollInterrupted();
            for (int i = 0; i < 40_000; i++) outer(100);
        } catch (RuntimeException e) {
            System.exit(3);
        }
    }

    static long briefly() throws InterruptedException {
        AtomicLong total = new AtomicLong();
        for (int i = 0; i < 600; i++) {
            Thread thread = new Thread(() -> {
                burn(1000);
                total.addAndGet(THREADS.getCurrentThreadCpuTime());
            }, "brief");
            thread.start();
            thread.join();
        }
        return total.get();
    }

    static void perform(String task) throws Exception {
        switch (task) {
            case "hot":
            case "other": burn(700_000); break;
            case "cold": for (int i = 0; i < 20_000; i++) sink = cold(i); break;
            case "long": burn(2_000_000); break;
            case "init": new Initializing(); break;
            case "deep": descend(1500); break;
            case "threads": System.out.print("brief_cpu=" + briefly() + "\n"); break;
            case "sleep": Thread.sleep(700); break;
            case "blocked":
                synchronized (MONITOR) {
                    break;
                }
            case "poll":
                int interrupted = 0;
                for (int i = 0; i < 500; i++) {
                    outer(2000);
                    if (isPollInterrupted()) interrupted++;
                }
                System.out.print("interrupted=" + interrupted + "\n");
                break;
            case "rival": startRival(); burn(400_000); break;
            case "take": takeSignals(); Thread.sleep(500); break;
            case "virtual":
                ExecutorService pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
                pool.submit(Spin::onVirtualThread).get();
                break;
            default: throw new IllegalArgumentException(task);
        }
    }

    static void run(String task) throws InterruptedException {
        Thread thread = new Thread(() -> {
            long began = System.nanoTime();
            try {
                perform(task);
            } catch (Exception e) {
                e.printStackTrace();
                System.exit(3);
            }
            long cpu = THREADS.getCurrentThreadCpuTime(), wall = System.nanoTime() - began;
            System.out.print(task + "_cpu=" + cpu + " " + task + "_wall=" + wall + "\n");
        }, task);
        synchronized (MONITOR) {
            thread.start();
            if (task.equals("blocked")) Thread.sleep(700);
        }
        thread.join();
        System.out.print("did " + task + "\n");
    }

    public static void main(String[] args) throws Exception {
        System.load(System.getProperty("natives"));
        for (String task : args) run(task);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.print("ready\n");
        for (String line; (line = in.readLine()) != null; ) run(line);
    }
}
