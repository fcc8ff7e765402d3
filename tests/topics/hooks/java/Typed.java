import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** Calls what the agent hooks. With an argument, it runs once quietly and then waits for an attach. */
public class Typed {
    static boolean isQuiet;

    static void say(String label, Callable<?> call) {
        Object outcome;
        try {
            outcome = call.call();
        } catch (Throwable thrown) {
            outcome = thrown;
        }
        if (!isQuiet) System.out.print(label + ": " + outcome + "\n");
    }

    static int all(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t, List<?> l, int[] a) {
        i = 0;
        t = "reassigned";
        if (a == null) throw new IllegalStateException();
        return i + t.length();
    }

    static int over(String text) { return 1; }
    static int over(String text, int more) { return 2; }
    static int over(Object object) { return 3; }
    static int over(int number) { return 4; }

    static int sleep(String name, int millis) throws InterruptedException {
        if (millis > 0) Thread.sleep(millis);
        return millis;
    }

    public static class Stream {
        final String name;

        Stream(String name) {
            if (name == null) throw new IllegalArgumentException();
            this.name = name;
        }
    }

    public static class Order implements Runnable {
        static void place(Order order) {}

        int total() { return 12; }

        @Override
        public void run() { place(this); }
    }

    static WeakReference<ClassLoader> inAnotherLoader() throws Exception {
        URL[] path = {Typed.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            ((Runnable) loader.loadClass("Typed$Order").getConstructor().newInstance()).run();
            return new WeakReference<>(loader);
        }
    }

    static int span(int depth) {
        if (depth == 0) throw new IllegalStateException();
        Thread.yield();
        try {
            return span(depth - 1) + 1;
        } catch (IllegalStateException caught) {
            return 0;
        }
    }

    static Object inVirtualThread() throws Exception {
        Runnable task = () -> span(3);
        Thread thread = new Thread(task);
        try {
            thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        } catch (ReflectiveOperationException | UnsupportedOperationException tooOld) {
            thread.start();
        }
        thread.join();
        return "joined";
    }

    /** A handler of this sets the property `probe`. */
    static void forged(String text) {}

    /** Calls the probe class with an `Integer` for the `String`, and with arrays that are too short. */
    static Object forge() throws Exception {
        forged("real");
        String name = System.getProperty("probe");
        if (name == null) return null;
        for (Method method : Class.forName(name).getMethods()) {
            for (int site = 0; site < 200 && method.getName().equals("enterHook255"); site++) {
                method.invoke(null, 0L, 0L, 0L, 1, 2, 3, new long[0], new Object[0], null, false, site);
            }
        }
        return "survived";
    }

    static void sized(int length, char last, String text) {}

    /** Each is the letter a but for its last character. */
    static int sizes() {
        int count = 0;
        for (int length = 1; length <= 300; length++) {
            for (char last : "z\0\u00e9\u0141".toCharArray()) {
                char[] text = new char[length];
                Arrays.fill(text, 'a');
                text[length - 1] = last;
                sized(length, last, new String(text));
                count++;
            }
        }
        sized(0, 'a', "");
        return count + 1;
    }

    static void run() {
        say("sizes", Typed::sizes);
        say("all", () -> all(true, (byte) -2, '\uffff', (short) -3, -4, Long.MIN_VALUE, -0.5f, 1e300, "\u00e9\ud83d\ude00\0", Arrays.asList(1), new int[2]));
        say("all", () -> all(false, (byte) 0, 'a', (short) 0, 1, 2, 3, 4, null, null, null));
        say("over", () -> over("a") + over("b", 1) + over((Object) "c") + over(4));
        say("sleep", () -> sleep("short", 0) + sleep("long", 350));
        say("stream", () -> new Stream("log").name);
        say("stream", () -> new Stream(null));
        say("loader", () -> {
            new Order().run();
            WeakReference<ClassLoader> loader = inAnotherLoader();
            for (int tries = 0; tries < 20 && loader.get() != null; tries++) System.gc();
            return loader.get();
        });
        say("span", () -> span(3));
        say("span", Typed::inVirtualThread);
        say("price", () -> Shop.price("tea", 2) + Shop.price(null, 0));
        say("nested", () -> Shop.nested(new int[] {1, 2}));
        say("till", () -> new Shop.Till().open("key", false));
        say("till", () -> new Shop.Till().open(5, true));
        Flows.run();
        Changed.run();
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0 && args[0].equals("forge")) {
            say("forge", Typed::forge);
            return;
        }
        if (args.length > 0) {
            isQuiet = true;
            run();
            isQuiet = false;
            System.out.print("ready\n");
            new BufferedReader(new InputStreamReader(System.in)).readLine();
        }
        run();
    }
}
