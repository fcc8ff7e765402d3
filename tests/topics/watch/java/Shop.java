import java.io.*;
import java.util.*;

/** Runs its arguments, and then each line of its input, as commands. The tests know its line numbers. */
public class Shop {
    static int price(String item, int count, List<String> extras) throws IOException {
        int total = 3 * count;
        if (count < 0) {
            throw new IOException("no \"" + item + "\"");
        }
        return total;
    }

    static void note(Object value, double weight) {}

    static int never() {
        return 0;
    }

    static void sell(String item, int count) {
        try {
            System.out.print("sold for " + price(item, count, Arrays.asList("bag", null)) + "\n");
        } catch (IOException e) {
            System.out.print("refused: " + e.getMessage() + "\n");
        }
    }

    static void obey(String command) throws InterruptedException {
        if (command.equals("sell")) {
            sell("tea", 2);
            sell("jam", -1);
        } else if (command.equals("odd")) {
            Thread odd = new Thread(() -> note("\"},\n\0\ud83d\ude00", Double.NaN), "odd\"\n");
            odd.start();
            odd.join();
            note(new String(new char[100_000]).replace('\0', 'x'), 0.5);
            note(7L, -0.0);
        } else if (command.equals("flood")) {
            for (int i = 0; i < 20_000; i++) {
                note(i, 0);
            }
        }
        System.out.print("did " + command + "\n");
    }

    public static void main(String[] args) throws Exception {
        for (String command : args) {
            obey(command);
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String command; (command = input.readLine()) != null; ) {
            obey(command);
        }
    }
}
