/** A command for the agent, which sees it thrown. */
final class Signal extends RuntimeException {
    private static final long serialVersionUID = 1;

    final transient Thread target;

    private Signal(String command, Thread target) {
        super(command, null, false, false);
        this.target = target;
    }

    static void send(String command) {
        send(command, null);
    }

    static void send(String command, Thread target) {
        try {
            throw new Signal(command, target);
        } catch (Signal expected) {
            // The agent has acted by now.
        }
    }
}
