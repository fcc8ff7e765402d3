//! Safe calls at the moments, and with the arguments, that HotSpot does not expect.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, is_skipped_before, jdk};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("edges/Edges")
        .option("-Xbatch")
        .args([
            "compiled",
            "weak",
            "midway",
            "thrown",
            "exit",
            "nested",
            "caught",
            "interrupt",
            "unprintable",
            "allocation",
        ])
        .agent("edges", "")
        .run()
});

#[test]
fn a_cleared_weak_reference_is_refused() {
    RUN.assert_line("weak gave 1");
    for what in ["global", "weak", "class name", "loader"] {
        RUN.assert_line(&format!(
            "{what}: Some(INVALID_OBJECT) the object is null, or was garbage collected"
        ));
    }
}

#[test]
fn a_weakly_referenced_class_outlasts_its_retransformation() {
    RUN.assert_line("midway: true").assert_line("let go: true");
}

#[test]
fn a_return_is_not_forced_where_java_may_run_first() {
    let sampling = if jdk().version() < 11 { "NOT_AVAILABLE" } else { "OPAQUE_FRAME" };
    let opaque = ["exit", "nested", "caught"].map(|case| (case, "OPAQUE_FRAME"));
    for (case, code) in opaque.into_iter().chain([("allocation", sampling)]) {
        RUN.assert_contains(&format!("{case}: Some({code})")).assert_line(&format!("{case} gave 1"));
    }
    for later in ["popped", "after nested", "handled"] {
        RUN.assert_line(&format!("{later}: \"0\""));
    }
}

#[test]
fn an_exception_outlasts_a_forced_return() {
    RUN.assert_contains("thrown: Some(OPAQUE_FRAME) the thread is about to throw")
        .assert_line("thrown gave the agent's");
}

#[test]
fn interrupting_a_virtual_thread_does_not_reenter_the_handler() {
    if is_skipped_before(21) {
        return;
    }
    RUN.assert_line("interrupt gave 1").assert_lacks("handler `");
}

#[test]
fn a_panic_in_the_error_of_a_native_method_is_contained() {
    RUN.assert_contains("a native method's error panicked").assert_line("unprintable gave 0");
}

#[test]
fn compiled_methods_are_replayed_on_the_calling_thread() {
    RUN.assert_line("replayed: true");
}

#[test]
fn frames_are_counted_and_described() {
    RUN.assert_line("frames: 2").assert_line("innermost: Edges.begin(Native Method)");
}

#[test]
fn the_restricted_functions_work_in_a_collection() {
    RUN.assert_line("restricted: (true, true)");
}
