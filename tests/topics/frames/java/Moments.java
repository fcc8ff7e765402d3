/** Runs the cases that are named. The agent acts on the methods by their names. */
public class Moments {
    static final class Late {}

    static native void begin(String name);

    static native void end();

    static long allocation() {
        return new Late() == null ? 0 : 1;
    }

    static long thrown() {
        return 1;
    }

    static long exit() {
        return 1;
    }

    static long nested() {
        return 1;
    }

    static long caught() {
        try {
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            return 1;
        }
    }

    static String text() {
        return String.valueOf(System.nanoTime() * 0);
    }

    static long call(String name) {
        switch (name) {
            case "allocation": return allocation();
            case "thrown": return thrown();
            case "exit": return exit();
            case "nested": return nested();
            case "caught": return caught();
            default: return 1;
        }
    }

    public static void main(String[] names) {
        for (String name : names) {
            String outcome;
            begin(name);
            try {
                outcome = Long.toString(call(name));
                text();
            } catch (RuntimeException e) {
                outcome = e.getMessage();
            }
            end();
            System.out.print(name + " gave " + outcome + "\n");
        }
    }
}
