/** Shows which class bytes and which native code it got, twice each, and exits with a code of its own. */
public class Outputs {
    static class Early {
        static String version() { return "version 0"; }
    }

    static class Late {
        static String version() { return "version 0"; }
    }

    static native long early();

    static native long late();

    public static void main(String[] args) {
        System.out.print("bytes: " + Early.version() + ", " + Late.version() + "\n");
        System.out.print("native: version " + early() + ", version " + late() + "\n");
        System.exit(7);
    }
}
