//! In which events a frame can be changed.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, jdk};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    let cases = ["counted", "thrown", "exit", "nested", "caught", "allocation"];
    Java::program("frames/Moments").args(cases).agent("frames", "moments").run()
});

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
fn frames_are_counted_and_described() {
    RUN.assert_line("frames: 2").assert_line("innermost: Moments.begin(Native Method)");
}
