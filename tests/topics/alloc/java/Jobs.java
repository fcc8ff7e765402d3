import java.lang.reflect.Proxy;
import java.util.function.IntFunction;

/** Allocates below generated classes. With an argument, it generates others first, which shifts their numbers. */
public class Jobs {
    static volatile Object sink;

    static void fill() {
        sink = new byte[4 << 20]; // first
        sink = new byte[8 << 20]; // second
    }

    static Object proxy(Class<?> type) {
        return Proxy.newProxyInstance(Jobs.class.getClassLoader(), new Class<?>[] {type}, (self, method, values) -> {
            fill();
            return null;
        });
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            IntFunction<Object> other = Integer::valueOf;
            sink = other.apply(1);
            sink = proxy(Comparable.class);
        }
        Runnable proxy = (Runnable) proxy(Runnable.class);
        for (String name : new String[] {"job 1", "job;<2>"}) {
            Thread thread = new Thread(proxy::run, name);
            thread.start();
            thread.join();
        }
    }
}
