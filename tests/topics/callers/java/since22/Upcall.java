import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/** Calls a method of its own as a foreign function. */
@SuppressWarnings("restricted")
public class Upcall {
    static void cleanUp() {
        System.out.print("called back\n");
    }

    public static void main(String[] args) throws Throwable {
        Linker linker = Linker.nativeLinker();
        FunctionDescriptor plain = FunctionDescriptor.ofVoid();
        MethodHandle target = MethodHandles.lookup().findStatic(Upcall.class, "cleanUp", plain.toMethodType());
        MemorySegment function = linker.upcallStub(target, plain, Arena.global());
        linker.downcallHandle(function, plain).invokeExact();
    }
}
