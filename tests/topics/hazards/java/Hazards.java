/** Runs the cases that are named. */
public class Hazards {
    static final class Unprepared {}

    static final class Late {}

    static final class Shifting {
        static int get() {
            return 1;
        }
    }

    static native void run(String name, Object subject);

    static int watched() {
        return 1;
    }

    static int unwatched() {
        return 1;
    }

    static void raise() {
        throw new IllegalStateException("the application's");
    }

    static Thread ended(Runnable body) throws Exception {
        Thread thread = new Thread(body);
        thread.start();
        thread.join();
        return thread;
    }

    static class Quickened {
        int value = 21;

        int read(boolean isFirst) {
            int found = value;
            if (isFirst) {
                run("quickened", Quickened.class);
                found += read(false);
            }
            return found;
        }
    }

    static Object call(String name) throws Exception {
        switch (name) {
            case "classes":
                Class<?> unprepared = Class.forName("Hazards$Unprepared", false, Hazards.class.getClassLoader());
                for (Object odd : new Object[] {int.class, void.class, int[].class, String[][].class, unprepared, null}) {
                    run(name, odd);
                }
                return "done";
            case "threads":
                run(name, new Thread());
                run(name, ended(() -> {}));
                return "done";
            case "fickle":
                run(name, new Thread());
                return "done";
            case "observer":
                run(name, null);
                return watched() + watched();
            case "stopped":
                run(name, null);
                try {
                    raise();
                } catch (IllegalStateException e) {
                    // Up to JDK 11 a stop takes its time.
                    while (true) {
                        Thread.yield();
                    }
                }
                return "no stop";
            case "ending":
                return ended(() -> run(name, null)).getState();
            case "shifting":
                Shifting.get();
                run(name, Shifting.class);
                return Shifting.get();
            case "quickened":
                return new Quickened().read(true);
            case "loading":
                run(name, null);
                return new java.util.zip.Adler32().equals(new Late());
            default:
                run(name, null);
                return "done";
        }
    }

    public static void main(String[] names) {
        for (String name : names) {
            Object outcome;
            try {
                outcome = call(name);
            } catch (Throwable e) {
                outcome = e.getMessage();
            }
            System.out.print(name + " gave " + outcome + "\n");
        }
    }
}
