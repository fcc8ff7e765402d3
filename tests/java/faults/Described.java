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
        System.out.println(new Described().toString());
        System.out.println(new Described().toString());
        System.out.println("calls=".concat(Integer.toString(calls)));
    }
}
