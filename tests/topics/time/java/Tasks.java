import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/** Does what its arguments name and then what its input does, and says how many nanoseconds that took. */
public class Tasks {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static volatile long sink = 1;

    static final class Till {}

    interface Step {
        void run() throws Exception;
    }

    static void burn() {
        long began = THREADS.getCurrentThreadCpuTime();
        while (THREADS.getCurrentThreadCpuTime() - began < 500_000_000) {
            long x = sink | 1;
            for (int i = 0; i < 200_000; i++) x = (x ^ (x >>> 29)) * 0x9E3779B97F4A7C15L;
            sink = x;
        }
        System.out.print("burn=" + (THREADS.getCurrentThreadCpuTime() - began) + "\n");
    }

    static void nap() throws Exception {
        long began = System.nanoTime();
        Thread.sleep(700);
        System.out.print("nap=" + (System.nanoTime() - began) + "\n");
    }

    /** Waits in several ways, none of which is contention. */
    static void idle() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1);
        pool.submit(() -> new ArrayBlockingQueue<Object>(1).poll(100, TimeUnit.MILLISECONDS)).get();
        new CountDownLatch(1).await(100, TimeUnit.MILLISECONDS);
        synchronized (pool) {
            pool.wait(100);
        }
        pool.shutdown();
    }

    static void take(Lock lock) {
        lock.lock();
        lock.unlock();
    }

    static void enter(Till till) {
        synchronized (till) {
            sink++;
        }
    }

    /** Keeps a thread waiting for each kind of lock, for 300 ms or more. */
    static void contend(Executor executor) throws Exception {
        Till till = new Till();
        Lock reentrant = new ReentrantLock(true);
        ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        StampedLock stamped = new StampedLock();
        Semaphore permits = new Semaphore(0);
        Lock[] held = {reentrant, shared.writeLock(), stamped.asWriteLock()};
        Step[] steps = {
            () -> enter(till), () -> take(reentrant), () -> take(shared.readLock()), () -> take(stamped.asReadLock()),
            permits::acquire,
        };
        CountDownLatch done = new CountDownLatch(steps.length);
        ArrayBlockingQueue<Thread> waiters = new ArrayBlockingQueue<>(steps.length);
        long began = System.nanoTime();
        for (Lock lock : held) lock.lock();
        synchronized (till) {
            for (Step step : steps) {
                executor.execute(() -> {
                    waiters.add(Thread.currentThread());
                    attempt(step);
                    done.countDown();
                });
                Thread waiter = waiters.take();
                while (waiter.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
            }
            Thread.sleep(300);
        }
        for (Lock lock : held) lock.unlock();
        permits.release();
        done.await();
        System.out.print("contend=" + (System.nanoTime() - began) + "\n");
    }

    /** Waits 2,000 times, for about a millisecond. */
    static void briefly() throws Exception {
        AtomicLong total = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            // A waiter that gives up wakes the next, which would then park twice.
            Semaphore none = new Semaphore(0);
            threads.add(start("brief", () -> {
                for (int round = 0; round < 100; round++) {
                    long began = System.nanoTime();
                    none.tryAcquire(1, TimeUnit.MILLISECONDS);
                    total.addAndGet(System.nanoTime() - began);
                }
            }));
        }
        for (Thread thread : threads) thread.join();
        System.out.print("briefly=" + total + "\n");
    }

    static void perform(String task) throws Exception {
        switch (task) {
            case "burn": burn(); break;
            case "nap": nap(); break;
            case "idle": idle(); break;
            case "briefly": briefly(); break;
            case "contend": contend(step -> start("waiter", step::run)); break;
            case "virtual":
                contend((Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
                break;
            default: throw new IllegalArgumentException(task);
        }
    }

    static void attempt(Step step) {
        try {
            step.run();
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(3);
        }
    }

    static Thread start(String name, Step step) {
        Thread thread = new Thread(() -> attempt(step), name);
        thread.start();
        return thread;
    }

    static void run(String task) throws Exception {
        start("worker", () -> perform(task)).join();
        System.out.print("did " + task + "\n");
    }

    public static void main(String[] args) throws Exception {
        for (String task : args) run(task);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.print("ready\n");
        for (String line; (line = in.readLine()) != null; ) run(line);
    }
}
