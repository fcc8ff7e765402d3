/** Prints what the `vminit` example recorded for the main thread and for its own. */
public class StartUp {
    static native void joinAgentThread();

    static native String[] eventNames();

    static native Thread[] eventThreads();

    public static void main(String[] args) {
        joinAgentThread();
        // The log only grows, so every name has its thread.
        String[] names = eventNames();
        Thread[] threads = eventThreads();
        for (int i = 0; i < names.length; i++) {
            if (threads[i] == Thread.currentThread() || threads[i].getName().startsWith("JVMTI_THREAD")) {
                System.out.print(names[i] + ": " + threads[i].getName() + "\n");
            }
        }
    }
}
