/** The program that `cargo hello` runs. */
public class Hello {
    public static void main(String[] args) {
        System.out.println("Hello from Java");
    }
}
