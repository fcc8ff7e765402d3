/** Threads of both kinds, for source that JDK 8 compiles. */
final class Threads {
    static final boolean HAS_VIRTUAL = Integer.getInteger("jdk") >= 21;

    private Threads() {}

    static Thread start(boolean virtual, String name, Runnable task) throws Exception {
        Thread thread = new Thread(task);
        if (virtual) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            thread = (Thread) type.getMethod("unstarted", Runnable.class).invoke(builder, task);
        }
        thread.setName(name);
        thread.start();
        return thread;
    }
}
