//! What HotSpot takes for granted of the JDK's code, and of a redefinition that fails.

use std::fs;

use jvmti_tests::{Java, Output, Scratch, agent, jdk};

fn program(case: &str) -> Java {
    Java::program("invariants/Invariants").agent("invariants", "").arg(case)
}

#[test]
fn boxing_never_gives_null() {
    let output = program("boxes").run();
    output.assert_line("boxed -1001 7 null");
    assert!(output.after("null box: ")[0].ends_with("a box is never null"), "{output}");
}

#[test]
fn a_hook_can_ask_for_the_context_around_a_compiled_privileged_action() {
    let output = program("privileged").options(["-Xbatch"]).run();
    output.assert_line("privileged 500").assert_lacks("failed");
}

#[test]
fn a_thread_that_attaches_gets_no_exception_and_runs_no_java_before_it_has_a_state() {
    let output = program("attach").run();
    output.assert_line("attach: ok").assert_lacks("failed");
    assert!(output.after("throw: ")[0].ends_with("this thread is attaching to the JVM"), "{output}");
    assert_eq!(output.after("JNI: ")[0] == "ok", jdk().version() < 19, "{output}");
}

#[test]
fn a_class_is_not_used_before_it_is_defined() {
    let output = program("undefined").run();
    output.assert_line("loaded: ok").assert_line("not linked: ok");
    let early = output.after("added: ");
    assert!(early.len() == 3 && early.iter().all(|line| line.contains("is not defined yet")), "{output}");
}

#[test]
fn a_class_keeps_its_original_bytes_when_a_redefinition_fails() {
    for (case, step, cause) in
        [("heap", "without room: ", "OUT_OF_MEMORY"), ("final", "redefine: ", "FAILS_VERIFICATION")]
    {
        let output = program(case).options(["-Xmx16m", "-XX:+UseSerialGC"]).run();
        assert!(output.after(step)[0].contains(cause), "{output}");
        assert_eq!(output.count("after: ok"), 3, "{output}");
    }
}

/// The program calls the agent that has the `second` role.
fn two_agents(case: &str, first: &str, second: &str) -> Output {
    let (scratch, library) = (Scratch::new(), agent("invariants"));
    let copy = scratch.path().join(library.file_name().unwrap());
    fs::copy(&library, &copy).unwrap();
    let java = Java::program("invariants/Invariants").agent_path(&copy, first);
    java.agent("invariants", second).arg(case).jvm_leaks_local_refs().run()
}

#[test]
fn no_breakpoint_is_set_once_another_agent_may_have_left_an_unseen_version() {
    let output = two_agents("unseen", "retransforms", "breaks");
    let tries = output.after("break: ");
    assert!(tries[..2] == ["ok", "ok"] && tries[2].contains("mixes up its versions"), "{output}");
}

#[test]
fn what_one_agent_reads_lets_no_other_force_a_return() {
    let output = two_agents("watched", "reads", "forces");
    let fields = output.after("field: ").join(" ");
    assert_eq!(fields, r#""all" -8 true -1 'c' -2 3 1099511627776 0.5 2.5 "x""#, "{output}");
    output.assert_contains("force at detailMessage: a thread in the agent's code can leave its frame only");
    assert_eq!(output.after("force at total: "), ["ok"], "{output}");
    output.assert_line("sum 41");
}

#[test]
fn a_class_can_be_retransformed_when_the_retransformation_of_another_agent_links_it() {
    two_agents("unlinked", "retransforms", "breaks").assert_line("inner: ok").assert_line("outer: ok");
}
