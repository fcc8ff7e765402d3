import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Uses a direct buffer and a mapped one after the agent has tried to free each. */
public class Buffers {
    public static void main(String[] args) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile("mapped", "rw")) {
            ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 20);
            for (ByteBuffer buffer : new ByteBuffer[] {ByteBuffer.allocateDirect(1 << 20), mapped}) {
                Values.run("free", buffer);
                buffer.put(1 << 19, (byte) 1);
            }
        }
    }
}
