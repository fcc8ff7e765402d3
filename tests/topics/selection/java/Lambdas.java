/** One interface, implemented by a class, two lambdas and a method reference. */
public class Lambdas {
    interface Handler {
        void handle(String request);
    }

    static final class Named implements Handler {
        @Override
        public void handle(String request) {}
    }

    public static void work() {
        Handler[] all = {new Named(), request -> {}, request -> request.trim(), String::length};
        for (Handler handler : all) handler.handle("");
        Runnable other = () -> {};
        other.run();
    }
}
