import static net.bytebuddy.matcher.ElementMatchers.hasSuperType;
import static net.bytebuddy.matcher.ElementMatchers.nameStartsWith;
import static net.bytebuddy.matcher.ElementMatchers.named;

import java.lang.instrument.Instrumentation;
import java.util.concurrent.atomic.AtomicLong;
import net.bytebuddy.agent.builder.AgentBuilder;
import net.bytebuddy.asm.Advice;

/** The agent `statements`, written with Byte Buddy and its defaults. */
public class Statements {
    public static final AtomicLong EVENTS = new AtomicLong();

    public static class Count {
        @Advice.OnMethodEnter
        static void enter() { EVENTS.incrementAndGet(); }
    }

    public static void premain(String options, Instrumentation instrumentation) {
        new AgentBuilder.Default()
                .disableClassFormatChanges()
                .type(hasSuperType(named("java.sql.Statement")))
                .transform((builder, type, loader, module, domain) ->
                        builder.visit(Advice.to(Count.class).on(nameStartsWith("execute"))))
                .installOn(instrumentation);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.print("events=" + EVENTS + "\n")));
    }
}
