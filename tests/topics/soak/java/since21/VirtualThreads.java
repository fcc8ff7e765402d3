import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;

final class VirtualThreads implements Supplier<ThreadFactory> {
    @Override
    public ThreadFactory get() {
        return Thread.ofVirtual().factory();
    }
}
