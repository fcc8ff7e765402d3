import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Runs the steps in its arguments. One that starts with "do " is for the agent. */
public class Script {
    public static void main(String[] steps) throws Exception {
        for (String step : steps) {
            if (step.startsWith("do ")) {
                tell(step);
            } else {
                run(step);
            }
        }
    }

    static void tell(String command) throws InterruptedException {
        Thread thread = new Thread(command);
        thread.start();
        thread.join();
    }

    static void result(Object value) {
        System.out.print("result: ".concat(String.valueOf(value)).concat("\n"));
    }

    static void run(String step) throws Exception {
        switch (step) {
            case "wait":
                System.out.print("waiting\n");
                new BufferedReader(new InputStreamReader(System.in, "UTF-8")).readLine();
                break;
            case "values": values(); break;
            case "outer": result(Subject.outer()); break;
            case "sleep": Subject.sleep(); break;
            case "hot": result(Hot.work()); break;
            case "module": result(java.sql.Date.valueOf("2001-02-03")); break;
            case "collections":
                TreeMap<Integer, Integer> map = new TreeMap<>();
                IntStream.range(0, 100).forEach(i -> map.merge(i % 3, i, Integer::sum));
                result(map);
                break;
            case "cycles":
                for (int i = 0; i < 70; i++) {
                    tell("do once Subject.inner");
                    Subject.inner();
                    Subject.inner();
                }
                break;
            default: ((Runnable) Class.forName(step).getConstructor().newInstance()).run();
        }
    }

    static void values() {
        Subject subject = new Subject();
        Subject.nothing();
        result(java.util.Arrays.asList(Subject.isTrue(), Subject.aByte(), (int) Subject.aChar(), Subject.aShort(),
                Subject.anInt(), Subject.aLong(), Subject.aFloat(), Subject.aDouble(), Subject.aNull(),
                subject.anObject()));
        try {
            subject.fail();
        } catch (IllegalStateException e) {
            result(e.getMessage());
        }
    }
}
