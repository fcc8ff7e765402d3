/** Has an object whose field is inherited. The agent uses that through JNI when `Cue` is prepared. */
public class Heirs {
    static class Base {
        int count;
    }

    static class Heir extends Base {}

    static class Cue {}

    static Object heir = new Heir();

    public static void main(String[] args) {
        new Cue();
    }
}
