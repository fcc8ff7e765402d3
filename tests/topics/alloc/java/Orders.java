import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The program in the README's flame graph. */
public class Orders {
    final String customer;
    final BigDecimal price;

    Orders(String line) {
        String[] fields = line.split(",");
        customer = fields[0].toUpperCase();
        price = new BigDecimal(fields[1]).multiply(new BigDecimal(fields[2]));
    }

    static List<Orders> load(int count) {
        List<Orders> orders = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            orders.add(new Orders(new StringBuilder("customer-").append(i % 400).append(",19.99,").append(i).toString()));
        }
        return orders;
    }

    static Map<String, BigDecimal> sum(List<Orders> orders) {
        Map<String, BigDecimal> totals = new TreeMap<>();
        for (Orders order : orders) totals.merge(order.customer, order.price, BigDecimal::add);
        return totals;
    }

    static String render(Map<String, BigDecimal> totals) {
        StringBuilder page = new StringBuilder();
        for (Map.Entry<String, BigDecimal> total : totals.entrySet()) {
            page.append(String.format("%-20s %12.2f%n", total.getKey(), total.getValue()));
        }
        return page.toString();
    }

    public static void main(String[] args) {
        long length = 0;
        for (int day = 0; day < 1000; day++) length += render(sum(load(1000))).length();
        System.out.print(length + "\n");
    }
}
