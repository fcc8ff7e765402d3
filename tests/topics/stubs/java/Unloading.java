import java.lang.ref.WeakReference;

/** Lets go of a loader whose classes were woven and then restored. */
public class Unloading implements Runnable {
    @Override
    public void run() {
        Loaders loader = new Loaders();
        loader.run();
        try {
            Script.tell("do drop made");
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        WeakReference<Loaders> weak = new WeakReference<>(loader);
        loader = null;
        // A compilation that is under way may hold a class for a moment.
        for (int i = 0; i < 20 && weak.get() != null; i++) {
            System.gc();
        }
        Script.result(weak.get() == null ? "unloaded" : "kept");
    }
}
