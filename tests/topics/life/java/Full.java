import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;

/** Fills the heap to the last object, and frees it after a line of input. Nothing in between allocates. */
public class Full {
    private static Full hoard;
    private final Full next = hoard;

    public static void main(String[] args) throws Exception {
        FileInputStream in = new FileInputStream(FileDescriptor.in);
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        byte[] full = "full\n".getBytes("UTF-8");
        out.write("ready\n".getBytes("UTF-8"));
        in.read();
        for (int round = 0; round < 3; round++) {
            try {
                while (true) hoard = new Full();
            } catch (OutOfMemoryError expected) {
                // A collection may find room again.
            }
        }
        out.write(full);
        in.read();
        hoard = null;
        System.out.print("freed\n");
        in.read();
    }
}
