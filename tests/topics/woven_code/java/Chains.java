/** Slow constructors that `super(..)` or `this(..)` ends with an exception. The classes `Kept*` are selected. */
public class Chains {
    static int nap(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return 0;
    }

    static class Refusing {
        Refusing(int unused) { throw new IllegalStateException(); }
    }

    static class KeptBase {
        KeptBase(long millis) { if (nap(millis) == 0) { throw new IllegalStateException(); } }
        KeptBase() {}
    }

    static class Between extends KeptBase {
        Between() { super(120); }
    }

    static class KeptChain extends Between {
        KeptChain() { this(1); }
        KeptChain(int unused) {}
    }

    static class KeptSum extends KeptBase {
        KeptSum() { super(nap(120)); }
    }

    static class KeptCatching extends KeptBase {
        KeptCatching() { try { new KeptBase(120); } catch (IllegalStateException expected) { return; } }
    }

    static class KeptLate extends Refusing {
        KeptLate() { super(nap(120)); }
    }

    static void attempt(String name, Runnable constructor) {
        System.out.print("case: " + name + "\n");
        try {
            constructor.run();
        } catch (IllegalStateException expected) {
            return;
        }
    }

    public static void main(String[] args) {
        attempt("chain", KeptChain::new);
        attempt("sum", KeptSum::new);
        attempt("catching", KeptCatching::new);
        attempt("late", KeptLate::new);
    }
}
