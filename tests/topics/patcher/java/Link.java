/** HotSpot links a class, and so verifies it, before it lists members. */
public class Link {
    public static void main(String[] names) throws Exception {
        for (String name : names) {
            System.out.print("methods " + Class.forName(name).getDeclaredMethods().length + "\n");
        }
    }
}
