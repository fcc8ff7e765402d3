import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Runs the steps in its arguments. One with a space is for an agent, `ask` reads more, and any other is `Class.method`. */
public class Steps {
    public static void main(String[] steps) throws Exception {
        for (String step : steps) {
            run(step);
        }
    }

    static void run(String step) throws Exception {
        if (step.contains(" ")) {
            Thread thread = new Thread(step);
            thread.start();
            thread.join();
        } else if (step.equals("ask")) {
            System.out.print("asking\n");
            BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
            for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
                run(line);
            }
        } else {
            String[] names = step.split("\\.");
            Class.forName(names[0]).getMethod(names[1]).invoke(null);
        }
    }
}
