/** The program that `cargo hello` runs. */
public class Hello {
    public static void main(String[] args) {
        System.out.print("Hello from Java\n");
    }
}
