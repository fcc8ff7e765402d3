/**
 * Provokes the events that keep a thread in the interpreter: methods, steps, frames, fields and
 * exceptions. The tests know the bytecode indexes in Subject.
 */
public class ProvokeExecution {
    static class Subject {
        static int shared;
        boolean z;
        byte b;
        char c;
        short s;
        int i;
        long j;
        float f;
        double d;
        String text;
        int[] array;

        static boolean returnsBoolean() { return true; }
        static byte returnsByte() { return -2; }
        static char returnsChar() { return '\uffee'; }
        static short returnsShort() { return -300; }
        static int returnsInt() { return -70000; }
        static long returnsLong() { return -5000000000L; }
        static float returnsFloat() { return -1.5f; }
        static double returnsDouble() { return -2.25; }
        static String returnsString() { return "returned"; }
        static int[] returnsArray() { return new int[3]; }
        static Object returnsNull() { return null; }
        static void returnsVoid() {}

        static int stepped(int x) {
            return x * 31 + 7;
        }

        static String thrower() {
            throw new IllegalStateException("thrown");
        }

        static void catcher() {
            try {
                thrower();
            } catch (IllegalStateException expected) {
                return;
            }
        }

        static void uncaught() {
            throw new IllegalStateException("uncaught");
        }

        void write() {
            shared = 9;
            z = true;
            b = -2;
            c = '\uffee';
            s = -300;
            i = -70000;
            j = -5000000000L;
            f = -1.5f;
            d = -2.25;
            text = "written";
            text = null;
            array = new int[3];
        }

        int read() {
            return shared + i;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Subject.returnsBoolean();
        Subject.returnsByte();
        Subject.returnsChar();
        Subject.returnsShort();
        Subject.returnsInt();
        Subject.returnsLong();
        Subject.returnsFloat();
        Subject.returnsDouble();
        Subject.returnsString();
        Subject.returnsArray();
        Subject.returnsNull();
        Subject.returnsVoid();
        Subject.stepped(1);
        Subject.catcher();
        Subject subject = new Subject();
        subject.write();
        subject.read();

        Thread doomed = new Thread("doomed") {
            @Override
            public void run() {
                Subject.uncaught();
            }
        };
        // Not a lambda, because linking the first one makes a great many method events.
        doomed.setUncaughtExceptionHandler(new Thread.UncaughtExceptionHandler() {
            @Override
            public void uncaughtException(Thread thread, Throwable expected) {}
        });
        doomed.start();
        doomed.join();
    }
}
