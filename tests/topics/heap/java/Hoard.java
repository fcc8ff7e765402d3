import java.io.BufferedReader;
import java.io.InputStreamReader;

/** Keeps as many objects as each line of input says. */
public class Hoard {
    static class Coin {
        long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p;
    }

    static Coin[] coins;

    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null; ) {
            coins = new Coin[Integer.parseInt(line)];
            for (int i = 0; i < coins.length; i++) coins[i] = new Coin();
            System.out.print("holding " + line + "\n");
        }
    }
}
