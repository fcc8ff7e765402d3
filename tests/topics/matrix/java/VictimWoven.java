/** The agent has stubs woven into these methods. */
class VictimWoven {
    int divide(int divisor) {
        return 12 / divisor;
    }

    synchronized Object pass(int divisor, Object object, Thread thread, Class<?> type, int[] numbers, long last) {
        Object[] all = {object, thread, type, numbers};
        return all[divide(divisor) & 3];
    }
}
