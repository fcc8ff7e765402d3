/** Code that tolerates forced returns, popped frames, changed locals, stops and redefinition. */
class Victim implements Runnable {
    static volatile Object sink;
    static long total;

    final String task;
    int count;
    Object link = this;

    Victim(String task) {
        this.task = task;
    }

    static native void idle();

    @Override
    public void run() {
        if (task.equals("stepped")) {
            Matrix.stepThrough();
        }
        while (true) {
            try {
                sink = "edition 0";
                work();
            } catch (Throwable tolerated) {
                sink = tolerated;
            }
        }
    }

    void work() throws Exception {
        if (Matrix.isFollowing && !task.equals("followed")) {
            Thread.sleep(500);
        } else if (task.equals("stepped")) {
            for (int i = 0; i < 8; i++) {
                marked(i, this);
            }
        } else if (task.equals("interpreted")) {
            interpreted(10000);
        } else if (task.equals("compiled")) {
            for (int i = 0; i < 100; i++) {
                total += compiled(1000, this);
            }
        } else {
            VictimProvoker.provoke(task);
        }
        Thread.sleep(2);
    }

    /** The harness keeps this from being compiled. */
    Object interpreted(int rounds) {
        Object held = "edition 0";
        for (int i = 0; i < rounds; i++) {
            count += ((Victim) link).count + i;
        }
        return held;
    }

    static int compiled(int rounds, Victim victim) {
        int sum = 0;
        for (long i = 0; i < rounds; i++) {
            // Escape analysis leaves this array out of the compiled frame.
            int[] pair = {sum, victim.count};
            sum += inlined(pair);
        }
        return sum;
    }

    static int inlined(int[] pair) {
        return pair[0] * 31 + pair[1];
    }

    /** The agent sets breakpoints in the methods whose names begin like this. */
    int marked(int number, Victim other) {
        count = other.count + number;
        link = markedObject(other.link, number);
        total += markedWide(total, 0.5) + new Victim(task).count;
        try {
            markedVoid(number);
        } catch (ArithmeticException expected) {
            link = this;
        }
        return count;
    }

    Object markedObject(Object object, int number) {
        Object[] pair = {object, link};
        return pair[number & 1];
    }

    static long markedWide(long wide, double factor) {
        return (long) (wide * factor) + total;
    }

    synchronized void markedVoid(int number) {
        synchronized (new int[0]) {
            count /= number & 3;
        }
    }
}
