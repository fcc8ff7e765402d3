import java.io.*;

/** Sells the item on each line of its input. The tests know its line numbers. */
public class Till {
    static volatile Object receipt;

    static int price(String item, int count) {
        int total = 3 * count;
        return total;
    }

    static void print() {
        for (int i = 0; i < 4000; i++) {
            receipt = new byte[8192];
        }
    }

    public static void main(String[] args) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.print("ready\n");
        for (String item; (item = input.readLine()) != null; ) {
            print();
            System.out.print("sold for " + price(item, 2) + "\n");
        }
    }

    /** A main class that only one test's JVMs have. */
    public static class ByName {
        public static void main(String[] args) throws IOException {
            Till.main(args);
        }
    }
}
