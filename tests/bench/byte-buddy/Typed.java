import static net.bytebuddy.matcher.ElementMatchers.named;

import java.lang.instrument.Instrumentation;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.asm.Advice;

/** The agent `typed`, written with Byte Buddy's advice, which has nothing for lines. */
public class Typed {
    public static long events;

    public static class Pair {
        @Advice.OnMethodEnter
        static void enter(@Advice.Argument(0) int number, @Advice.Argument(1) Object object) {
            if (number >= 0 && object != null) events++;
        }
    }

    public static class Text {
        @Advice.OnMethodEnter
        static void enter(@Advice.Argument(0) String text) {
            if (text != null && text.length() == 20) events++;
        }
    }

    public static class Timed {
        @Advice.OnMethodEnter
        static long enter() { return System.nanoTime(); }

        @Advice.OnMethodExit
        static void exit(@Advice.Enter long start, @Advice.Argument(0) int number, @Advice.Argument(1) Object object) {
            if (System.nanoTime() - start >= 3_600_000_000_000L && number >= 0 && object != null) events++;
        }
    }

    public static void premain(String options, Instrumentation instrumentation) {
        new AgentBuilder.Default()
                .disableClassFormatChanges()
                .type(named("Hooked"))
                .transform((builder, type, loader, module, domain) -> builder
                        .visit(Advice.to(Pair.class).on(named("pair")))
                        .visit(Advice.to(Text.class).on(named("text")))
                        .visit(Advice.to(Timed.class).on(named("timed"))))
                .installOn(instrumentation);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.print("events=" + events + "\n")));
    }
}
