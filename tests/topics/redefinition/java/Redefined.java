/** Runs the cases that are named. */
public class Redefined {
    static final class Late {}

    static final class Shifting {
        static int get() {
            return 1;
        }
    }

    static native void run(String step, Object subject);

    static int unwatched() {
        return 1;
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

    static class Changed {
        int value = 20;

        int read(boolean isFirst) {
            value++;
            if (isFirst) {
                run("changed", Changed.class);
                return read(false);
            }
            return value;
        }
    }

    static Object call(String name) throws Exception {
        switch (name) {
            case "shifting":
                Shifting.get();
                run(name, Shifting.class);
                return Shifting.get();
            case "quickened":
                return new Quickened().read(true);
            case "changed":
                return new Changed().read(true);
            case "opening":
                run(name, Redefined.class);
                java.util.BitSet.class.getDeclaredField("words").setAccessible(true);
                return "done";
            case "allocating":
                run(name, null);
                return java.lang.reflect.Array.newInstance(int.class, 1) != null;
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
