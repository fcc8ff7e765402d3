/** The agent follows these methods in the interpreter. */
class VictimFollowed {
    int count;
    Object link;

    int divide(int divisor) {
        try {
            link = this;
            count = ((VictimFollowed) link).count + 12 / divisor;
        } catch (ArithmeticException expected) {
            link = expected;
        }
        return count;
    }
}
