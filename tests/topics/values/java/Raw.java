import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Passes addresses to methods whose argument the agent replaces. */
@SuppressWarnings("removal")
public class Raw {
    static class WithField {
        static final Unsafe UNSAFE = WithMethod.unsafe();

        static long use(long address) {
            Values.run("local address", null);
            return UNSAFE.getLong(address);
        }

        static int element(int index) {
            return UNSAFE.getInt(new int[] {7}, Unsafe.ARRAY_INT_BASE_OFFSET + 4L * index);
        }
    }

    static class WithMethod {
        static Unsafe unsafe() {
            try {
                Field instance = Unsafe.class.getDeclaredField("theUnsafe");
                instance.setAccessible(true);
                return (Unsafe) instance.get(null);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        static long use(long address) {
            return unsafe().getLong(address);
        }
    }

    static class WithHandle {
        static native void free(long handle);

        static long use(long handle) {
            return handle;
        }

        static int element(int index) {
            return index;
        }
    }

    static class Harmless {
        static native long version();

        static long use(long count) {
            return count;
        }
    }

    public static void main(String[] args) {
        long address = WithField.UNSAFE.allocateMemory(8);
        WithField.UNSAFE.putLong(address, 7);
        Values.run("addresses", null);
        String read = WithField.use(address) + " " + WithMethod.use(address);
        System.out.print("used " + read + " " + WithHandle.use(1) + " " + Harmless.use(1) + "\n");
        System.out.print("elements " + WithField.element(0) + " " + WithHandle.element(0) + "\n");
    }
}
