/** Rival rewrites its words. */
class Shared {
    static String words() { return "EARLY LATER"; }
}
