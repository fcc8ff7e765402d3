/** The agent has stubs woven into these methods. */
class VictimWoven {
    int divide(int divisor) {
        return 12 / divisor;
    }
}
