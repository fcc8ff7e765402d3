//! Shutdown, and a JVM that runs out of memory or stack.

use std::fs;

use jvmti_tests::Scratch;

use super::program;
use crate::exit_runs;

#[test]
fn an_exit_among_busy_daemon_threads_is_clean() {
    let dir = Scratch::new();
    for run in 0..exit_runs() {
        let file = dir.path().join(format!("{run}.txt"));
        let java =
            program("Storm").options(["-Xint", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto"]);
        let output = java.agent("life", format!("case=storm,file='{}'", file.display())).exit_code(7).run();
        assert_eq!(output.lines().collect::<Vec<_>>(), ["unloaded"], "run {run}\n{output}");
        let text = fs::read_to_string(file).unwrap();
        let events = text.strip_suffix("\nend\n").and_then(|events| events.parse::<u64>().ok());
        assert!(events >= Some(60), "run {run} wrote {text:?}");
    }
}

#[test]
fn a_handler_can_end_the_jvm() {
    for how in ["java", "live", "rust"] {
        let output = program("Host").agent("life", format!("case=quit,how={how}")).exit_code(5).run();
        let hooks = output.after("hook ");
        let expected: &[_] = if how == "rust" { &[] } else { &["death", "unload"] };
        assert_eq!(&hooks[1..], expected, "{output}");
        output.assert_lacks("ready").assert_lacks("panicked");
    }
}

#[test]
fn exhaustion_is_reported_without_calling_java() {
    let java = program("Limits").options(["-Xmx48m", "-XX:MaxMetaspaceSize=12m", "-XX:+UseSerialGC"]);
    let output = java.arg("memory").agent("life", "case=exhausted").run();
    let reports = output.after("exhausted ");
    assert!(reports.first().is_some_and(|report| report.contains("Java heap space")), "{output}");
    assert!(reports.last().is_some_and(|report| report.contains("Metaspace")), "{output}");
    output
        .assert_contains("at Limits.fillHeap(Limits.java:")
        .assert_contains("at Limits.fillMetaspace(Limits.java:");
    output.assert_line("survived the heap").assert_line("survived metaspace").assert_lacks("[life]");
}

#[test]
fn a_class_look_up_without_memory_is_an_error() {
    let java = program("Limits").options(["-Xmx48m", "-XX:MaxMetaspaceSize=12m", "-XX:+UseSerialGC"]);
    let output = java.arg("memory").agent("life", "case=asks-java").run();
    output.assert_line("asked Java in vain: true").assert_line("survived metaspace");
}

#[test]
fn compiled_code_is_listed_in_a_full_heap() {
    let java = program("Full").options(["-Xmx8m", "-XX:+UseSerialGC"]);
    let mut java = java.agent("life", "case=lists-code").spawn();
    for line in ["ready", "full", "freed"] {
        java.wait_for(line);
        java.send("");
    }
    java.finish().assert_line("listed: Ok(())").assert_lacks("listed: Err");
}

#[test]
fn an_attach_to_a_full_heap_gets_jni_once_there_is_room() {
    let java = program("Full").options(["-Xmx8m", "-XX:+UseSerialGC", "-XX:+StartAttachListener"]);
    let mut java = java.spawn();
    java.wait_for("ready");
    java.send("");
    java.wait_for("full");
    assert!(java.attach("life", "case=looks-up"));
    java.send("");
    java.wait_for("freed");
    assert!(java.attach("life", ""));
    java.send("");
    let output = java.finish();
    let refusal =
        r#"Err(Error("JNI cannot be used yet: the JVM has been out of memory since the agent came"))"#;
    assert_eq!(output.after("look-up: "), [refusal, "Ok(())"], "{output}");
}

#[test]
fn a_stack_overflow_is_survived_with_the_room_that_the_platform_leaves() {
    program("Limits")
        .option("-Xss256k")
        .agent("life", "case=overflow")
        .run()
        .assert_line("survived the stack");
}

#[test]
fn handlers_work_fail_and_panic_next_to_a_stack_overflow() {
    let java = program("Limits").option("-Xss256k").with_room_at_overflow().env("RUST_BACKTRACE", "1");
    let output = java.agent("life", "case=overflow").run();
    output.assert_line("survived the stack").assert_contains("at Limits.descend(Limits.java:");
    assert!(output.number("calls") > 100, "{output}");
    output.assert_contains("calls_java` failed").assert_contains("java.lang.StackOverflowError");
    assert_eq!(output.count("panics` is switched off"), 1, "{output}");
    output.assert_contains("at the bottom").assert_lacks("backtrace");
}
