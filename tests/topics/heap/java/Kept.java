import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** Keeps objects alive in many ways, and starts the thread "paths". */
public class Kept {
    static class Item {}

    interface Top {
        int ONE = 1;
        Object TOP = new Object();
    }

    interface Left extends Top {
        long TWO = 2;
        Object IN_INTERFACE = item("interface");
    }

    interface Right extends Top {
        String THREE = "3";
    }

    static class Base implements Left {
        static int count;
        int number;
        private Object value = item("inherited");
    }

    static class Derived extends Base implements Right, Top {
        long wide;
        static Object shared = item("static");
        Object value = item("own");
    }

    /** JDK 8 hides a field of Throwable from JVMTI. */
    static class Failure extends Exception {
        private static final long serialVersionUID = 1;
        transient Object detail = item("throwable");
    }

    static class Entry extends WeakReference<Object> implements Left, Right {
        Object referent = item("beside-referent");

        Entry(Object key) {
            super(key);
        }
    }

    static class Link {
        Object next;

        Link(Object next) {
            this.next = next;
        }
    }

    static final List<Object> CASES = new ArrayList<>();
    static final ThreadLocal<Object> PER_THREAD = new ThreadLocal<>();
    static final ClassValue<Object> PER_CLASS = new ClassValue<Object>() {
        @Override
        protected Object computeValue(Class<?> type) {
            return item("class-value");
        }
    };
    static final Semaphore HOLDING = new Semaphore(0);
    static final CountDownLatch END = new CountDownLatch(1);

    static Object derived, failure, entry, strong, soft, farBefore, near, farAfter, chain, proxy, virtual;
    static Object[] array = new Object[5];

    static Object item(String name) {
        return note(name, new Item());
    }

    static synchronized <T> T note(String name, T object) {
        CASES.add(name);
        CASES.add(new SoftReference<>(object));
        return object;
    }

    /** Each name, and then its object. */
    static synchronized Object[] cases() {
        return CASES.stream().map(it -> it instanceof String ? it : ((SoftReference<?>) it).get()).toArray();
    }

    static void hold(String name) {
        Object local = item(name);
        HOLDING.release();
        try {
            END.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        local.hashCode();
    }

    static void build() {
        derived = new Derived();
        Left.IN_INTERFACE.hashCode();
        failure = new Failure();
        array[3] = item("element");
        Object key = item("also-weak");
        entry = new Entry(key);
        strong = new Link(new Link(key));
        soft = new SoftReference<>(new Link(item("behind-soft")));
        Object shared = item("shortest");
        farBefore = new Link(new Link(shared));
        near = new Link(shared);
        farAfter = new Link(new Link(shared));
        chain = item("chain");
        for (int i = 0; i < 50_000; i++) chain = new Link(chain);
        ClassLoader loader = note("loader", new ClassLoader() {});
        proxy = Proxy.newProxyInstance(loader, new Class<?>[] {Runnable.class}, (self, method, arguments) -> null);
        PER_THREAD.set(item("thread-local"));
        PER_CLASS.get(Link.class);
    }

    public static void main(String[] args) throws Exception {
        build();
        new Thread(() -> hold("local"), "holder").start();
        HOLDING.acquire();
        if (args.length > 0) {
            Runnable task = () -> hold("virtual");
            virtual = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
            HOLDING.acquire();
        }
        Thread paths = new Thread("paths");
        paths.start();
        paths.join();
        END.countDown();
    }
}
