/** Rival changes its version, and changes it back. */
class SharedFuture {
    static int number() { return 7; }
}
