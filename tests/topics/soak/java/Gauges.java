import java.io.File;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the process holds outside the Java heap. Sizes are in KiB. */
final class Gauges {
    private Gauges() {}

    /** The bytes that an agent holds from malloc: 0 is the tools, and 1 the soak agent. */
    private static native long held(int library);

    private static native void trim();

    static String read(Attacher attacher) throws Exception {
        String tracked = attacher.jcmd("VM.native_memory summary scale=KB");
        String threads = attacher.jcmd("Thread.print");
        trim();
        String status = new String(Files.readAllBytes(Paths.get("/proc/self/status")), "UTF-8");
        return "tools=" + held(0) / 1024
                + " agent=" + held(1) / 1024
                // JVMTI's Allocate, JNI handles, tag maps and thread states are booked under these two.
                + " jvmti=" + sum(tracked, "(?:Internal|Serviceability) \\(reserved=\\d+KB, committed=(\\d+)KB")
                + " resident=" + sum(status, "RssAnon:\\s+(\\d+) kB")
                + " global_refs=" + sum(threads, "JNI global ref\\w+: (\\d+)")
                // JDK 8 does not count them.
                + (Integer.getInteger("jdk") > 8 ? " weak_refs=" + sum(threads, ", weak refs: (\\d+)") : "")
                + " threads=" + sum(status, "Threads:\\s+(\\d+)")
                + " files=" + openFiles();
    }

    /** Sockets are left out: JDK 25's Attach API leaves one open for each agent that it loads, a C agent too. */
    private static long openFiles() {
        return Arrays.stream(new File("/proc/self/fd").listFiles()).filter(File::isFile).count();
    }

    private static long sum(String text, String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        if (!matcher.find()) {
            throw new AssertionError("no `" + pattern + "` in:\n" + text);
        }
        long sum = 0;
        do {
            sum += Long.parseLong(matcher.group(1));
        } while (matcher.find());
        return sum;
    }
}
