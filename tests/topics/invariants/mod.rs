//! What HotSpot takes for granted of the JDK's code, and of a redefinition that fails.

use std::fs;
use std::path::PathBuf;

use jvmti_tests::{Java, Output, Scratch, agent, is_skipped_before, jdk};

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
    with_two_agents(Java::program("invariants/Invariants").arg(case), first, second)
}

fn copy_of_agent(scratch: &Scratch) -> PathBuf {
    let library = agent("invariants");
    let copy = scratch.path().join(library.file_name().unwrap());
    fs::copy(&library, &copy).unwrap();
    copy
}

fn with_two_agents(java: Java, first: &str, second: &str) -> Output {
    let scratch = Scratch::new();
    java.agent_path(copy_of_agent(&scratch), first).agent("invariants", second).jvm_leaks_local_refs().run()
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
    output.assert_contains(match jdk().version() {
        ..24 => "force at detailMessage: a thread in the agent's code can leave its frame only",
        _ => "no watch: this crate reads `java.lang.Throwable.detailMessage`",
    });
    assert_eq!(output.after("force at total: "), ["ok"], "{output}");
    output.assert_line("sum 41");
}

#[test]
fn a_class_can_be_retransformed_when_the_retransformation_of_another_agent_links_it() {
    two_agents("unlinked", "retransforms", "breaks").assert_line("inner: ok").assert_line("outer: ok");
}

#[test]
fn a_class_can_be_retransformed_while_the_type_of_its_field_is_loading() {
    let output = program("held").run();
    assert_eq!(output.after("while loading: "), ["ok"], "{output}");
    output.assert_line("loaded Invariants$Held");
}

#[test]
fn two_agents_change_classes_in_the_events_that_they_cause_for_each_other() {
    for how in ["crosses=prepare", "crosses=loader", "crosses=retransform"] {
        let output = with_two_agents(Java::program("invariants/Crossed"), &format!("{how},left"), how);
        output.assert_line("finished").assert_lacks("failed");
    }
}

#[test]
fn no_agent_throws_where_the_exit_would_come_again_for_ever() {
    let output = two_agents("block", "throws", "forces");
    output.assert_line("result 40").assert_line("afterBlock: ok").assert_line("thrown");
    assert!(output.after("inBlock: ")[0].contains("a `synchronized` block cannot throw"), "{output}");
    assert!(output.after("afterBlock: ")[1].contains("already ends by an exception"), "{output}");
}

#[test]
fn a_monitor_is_not_read_while_another_agent_attaches_a_thread() {
    if !is_skipped_before(23) {
        let output = two_agents("attach", "asks", "");
        output.assert_line("attach: ok");
        assert!(output.after("usage: ")[0].contains("while a thread is being attached"), "{output}");
    }
}

#[test]
fn monitors_can_be_read_while_the_launcher_attaches_to_end_the_jvm() {
    if !is_skipped_before(23) {
        ["main", "renamed"].repeat(4).into_iter().for_each(|name| _ = program("monitors").arg(name).run());
    }
}

#[test]
fn no_read_meets_a_watch_that_an_earlier_holder_of_the_capability_has_left() {
    two_agents("left watched", "gives_back", "")
        .assert_line("field: 3")
        .assert_lacks("heard")
        .assert_lacks("failed");
}

#[test]
fn an_attached_thread_stays_refused_once_another_agent_could_sample_allocations() {
    if !is_skipped_before(11) {
        let output = two_agents("follow", "cue=samples", "");
        let (tries, is_refused) = (output.after("follow: "), (19..=21).contains(&jdk().version()));
        assert!(tries[0] == "ok" && tries[1].contains("cannot follow a thread") == is_refused, "{output}");
    }
}

#[test]
fn what_may_be_a_filler_is_not_handed_out_once_another_agent_has_iterated() {
    let output = two_agents("fetch", "cue=iterates", "");
    let fetched = output.after("fetched: ");
    assert!(fetched[0] == "1" && (fetched[1] == "0") == (jdk().version() < 19), "{output}");
}

#[test]
fn a_monitor_is_not_read_while_a_later_agent_keeps_the_launcher_at_its_end() {
    if !is_skipped_before(23) {
        let scratch = Scratch::new();
        let mut java = Java::program("Echo").agent_path(copy_of_agent(&scratch), "keeps_asking").spawn();
        java.wait_for("ready");
        assert!(java.attach("invariants", "holds_main"));
        java.finish().assert_contains("while the main thread ends");
    }
}

#[test]
fn no_module_is_changed_while_the_application_loads_a_class_for_modules() {
    if !is_skipped_before(17) {
        program("modules").run().assert_contains("may be loading a class for that");
    }
}

#[test]
fn a_string_whose_constructor_has_not_run_is_empty() {
    program("bare string").run().assert_line(r#"took Some("")"#);
}
