/** Has reflection make a `Field` for a reference, in a class whose first field holds no valid one. */
public class HalfMade {
    public long first = 0x7ffffff17ffffff1L;
    public Object second = "kept";

    public static void main(String[] args) throws ReflectiveOperationException {
        Values.run("first field", HalfMade.class.getField("first"));
        Values.run("half made", new HalfMade());
        HalfMade.class.getField("second");
    }
}
