import java.io.*;
import java.sql.*;

/** Runs slow and quick queries on H2 once it has read a line. */
public class Queries {
    public static void main(String[] args) throws IOException, SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE ALIAS SLEEP FOR 'java.lang.Thread.sleep(long)'");
            System.out.print("ready\n");
            new BufferedReader(new InputStreamReader(System.in, "UTF-8")).readLine();
            statement.executeQuery("SELECT SLEEP(150)").close();
            try (PreparedStatement prepared = connection.prepareStatement("SELECT SLEEP(?)")) {
                prepared.setLong(1, 160);
                prepared.execute();
            }
            for (int i = 0; i < 5000; i++) {
                statement.execute("SELECT 1");
            }
        }
    }
}
