import java.util.Random;
import java.util.concurrent.Semaphore;

/** Raises events on one thread at a time, between the random operations of the agent. */
public class Differential {
    /** Gives the thread a number, by which operations may name it from now on. */
    static native void register(Thread thread);

    /** Logs the events of this thread alone, or with null of none. */
    static native void watch(Thread thread);

    static native void operate(long seed);

    static native void report(Thread main);

    static class Loaded {}

    static class Loader extends ClassLoader {
        void define(byte[] bytes) throws Exception {
            Class.forName(defineClass(null, bytes, 0, bytes.length).getName(), true, this);
        }
    }

    static class Worker implements Runnable {
        final Semaphore go = new Semaphore(0);
        final Semaphore done = new Semaphore(0);
        final Thread thread;
        volatile boolean last;

        Worker(boolean virtual) throws Exception {
            thread = virtual ? virtualThread(this) : new Thread(this);
            register(thread);
            watch(thread);
            thread.start();
            done.acquire();
        }

        @Override
        public void run() {
            while (!last) {
                watch(null);
                done.release();
                go.acquireUninterruptibly();
                watch(thread);
                raise();
            }
        }

        void work() throws Exception {
            go.release();
            done.acquire();
        }

        void end() throws Exception {
            last = true;
            go.release();
            thread.join();
            watch(null);
        }
    }

    static byte[] loaded;

    static Thread virtualThread(Runnable body) throws Exception {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        Class<?> type = Class.forName("java.lang.Thread$Builder");
        return (Thread) type.getMethod("unstarted", Runnable.class).invoke(builder, body);
    }

    static void raise() {
        try {
            new Loader().define(loaded);
            Object lock = new Object();
            synchronized (lock) {
                lock.wait(1);
            }
            throw new IllegalStateException();
        } catch (IllegalStateException expected) {
            return;
        } catch (Exception unexpected) {
            unexpected.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    public static void main(String[] args) throws Exception {
        loaded = new byte[4096];
        int length = Differential.class.getResourceAsStream("Differential$Loaded.class").read(loaded);
        loaded = java.util.Arrays.copyOf(loaded, length);
        boolean hasVirtual = Boolean.parseBoolean(args[0]);
        Random random = new Random(Long.parseLong(args[1]));
        Worker[] workers = new Worker[4];
        for (int round = 0; round < 500; round++) {
            int index = round < workers.length ? round : random.nextInt(workers.length);
            if (workers[index] != null && random.nextInt(8) == 0) {
                workers[index].end();
                workers[index] = null;
            }
            if (workers[index] == null) {
                workers[index] = new Worker(hasVirtual && index % 2 == 1);
            }
            operate(random.nextLong());
            workers[index].work();
        }
        for (Worker worker : workers) {
            worker.end();
        }
        report(Thread.currentThread());
    }
}
