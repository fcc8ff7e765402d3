/** Prints the agent's live bytes after a first tenth of the work, and after the rest. */
public class Memory {
    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[1]);
        work(args[0], count / 10);
        System.out.print("before=" + Agent.count("bytes") + "\n");
        work(args[0], count - count / 10);
        System.out.print("after=" + Agent.count("bytes") + "\n");
        System.out.print("heard=" + Agent.count("passing") + "\nstrays=" + Agent.count("strays") + "\n");
    }

    static void work(String kind, int count) throws Exception {
        if (kind.equals("cycles")) {
            for (int i = 0; i < count; i += 1000) {
                Agent.run("race thousand");
            }
        } else {
            Thread[] recent = new Thread[4];
            for (int i = 0; i < count + recent.length; i++) {
                int slot = i % recent.length;
                if (recent[slot] != null) {
                    recent[slot].join();
                }
                Runnable subscribe = () -> {
                    Agent.run("race kept", Thread.currentThread());
                    Agent.ping();
                };
                recent[slot] = i < count ? Agent.start(Agent.HAS_VIRTUAL && i % 2 == 0, subscribe) : null;
            }
        }
        Agent.await(() -> Agent.count("listeners") == 0);
    }
}
