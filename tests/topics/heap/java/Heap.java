import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Builds a small graph, then starts the thread "probe", at whose start the agent looks at it. */
public class Heap {
    static class Node {
        Node self = this;
        Object next;
        int number;
    }

    static class Leaf extends Node {}

    static class Values {
        static long shared = 9;
        boolean z = true;
        byte b = -2;
        char c = 'c';
        short s = -4;
        int i = 5;
        long j = 1L << 40;
        float f = 0.5f;
        double d = -0.25;
    }

    static class Sampled {}

    static Object root, values, contents, garbage, spinning, parked, sink;
    static volatile boolean done;

    public static void main(String[] args) throws Exception {
        Node first = new Node(), second = new Node();
        first.next = new Object[] {null, second};
        second.next = new Leaf();
        root = first;
        values = new Values();
        contents = new Object[] {
            new boolean[] {true, false}, new byte[] {-1}, new char[] {'c'}, new short[] {-3}, new int[0],
            new long[] {1L << 40}, new float[] {0.5f}, new double[] {-0.25}, "a\u00e9", "\ud800z",
        };
        garbage = new Object();
        WeakReference<Object> weak = new WeakReference<>(garbage);
        if (Integer.getInteger("jdk") >= 21) {
            Thread thread = startVirtual(() -> {
                while (!done) LockSupport.park();
            });
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
            parked = thread;
            CountDownLatch mounted = new CountDownLatch(1);
            spinning = startVirtual(() -> {
                mounted.countDown();
                while (!done) sink = null;
            });
            mounted.await();
        }
        hold(new Sampled());
        done = true;
        System.out.print("main id=" + Thread.class.getMethod("getId").invoke(Thread.currentThread()) + "\n");
        System.out.print("collected " + (weak.get() == null) + "\n");
    }

    static void hold(Object held) throws Exception {
        Thread probe = new Thread(() -> {
            for (int i = 0; i < 1000; i++) sink = new Sampled();
        }, "probe");
        probe.start();
        probe.join();
        sink = held;
    }

    static Thread startVirtual(Runnable task) throws Exception {
        return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    }
}
