import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Prints "ready", then answers each line of its input with "echo LINE" until the input ends. */
public class Echo {
    public static void main(String[] args) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.print("ready\n");
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            System.out.print("echo " + line + "\n");
        }
    }
}
