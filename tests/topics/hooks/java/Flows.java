/** Its lines are counted by number. */
class Flows {
    static int n, depth;

    static boolean yes() { return true; }

    static int same(int x) { return x; }

    static boolean all(boolean c) {
        n += c ? same(
                same(1)) : same(2);
        for (int i = 0; i < 2; i++) {
            n++;
        }
        return yes()
                && yes();
    }

    static void recurse() {
        depth++;
        try {
            recurse();
        } finally {
            depth--;
        }
    }

    static void run() {
        Typed.say("flow", () -> all(false));
        Typed.say("depth", () -> {
            try {
                recurse();
            } catch (StackOverflowError expected) {
                return depth;
            }
            return null;
        });
    }
}
