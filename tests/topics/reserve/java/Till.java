import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Gets its methods compiled, and then pays each amount on standard input. */
public class Till {
    static int pay(int amount) {
        if (amount < 0) throw new IllegalArgumentException();
        return amount + 1;
    }

    static int tryToPay(int amount) {
        try {
            return pay(amount);
        } catch (IllegalArgumentException refused) {
            return 0;
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) tryToPay(i % 10 - 1);
        System.out.print("ready\n");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = in.readLine()) != null; ) System.out.print("paid " + tryToPay(Integer.parseInt(line)) + "\n");
    }
}
