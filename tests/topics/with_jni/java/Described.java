/** Calls toString twice, and counts how often it ran. */
public class Described {
    static class ByAgent {}

    static int calls;

    static void load() { new ByAgent(); }

    @Override public String toString() {
        calls++;
        return "described";
    }

    public static void main(String[] args) {
        System.out.print(new Described().toString().concat("\n"));
        System.out.print(new Described().toString().concat("\n"));
        System.out.print("calls=".concat(Integer.toString(calls)).concat("\n"));
    }
}
