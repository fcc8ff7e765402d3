import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Inserts rows into H2, each in a transaction. Usage: Inserts ROWS. Prints a checksum and the JVM's CPU time. */
public class Inserts {
    public static void main(String[] args) throws SQLException {
        int rows = Integer.parseInt(args[0]);
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
                Statement statement = connection.createStatement()) {
            statement.execute("create table item (id int primary key, name varchar(40), price int)");
            statement.execute("create index by_name on item (name)");
            try (PreparedStatement insert = connection.prepareStatement("insert into item values (?, ?, ?)")) {
                for (int id = 0; id < rows; id++) {
                    insert.setInt(1, id);
                    insert.setString(2, "item " + id * 7919 % 10007);
                    insert.setInt(3, id % 100);
                    insert.executeUpdate();
                }
            }
            try (ResultSet sum = statement.executeQuery("select sum(price) + count(distinct name) from item")) {
                sum.next();
                System.out.print("checksum=" + sum.getLong(1) + "\n");
            }
        }
        long nanos = ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getProcessCpuTime();
        System.out.print("cpu_nanos=" + nanos + "\n");
    }
}
