//! Threads, suspension, frames, locals, forced returns, monitors and timers. Most assertions are in the agent.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, jdk};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    let java = Java::program("threads/Threads").option("-XX:ActiveProcessorCount=3").agent("threads", "");
    java.args((jdk().version() >= 21).then_some("virtual")).run()
});

static EXAMPLES: LazyLock<Output> = LazyLock::new(|| {
    let java = Java::program("threads/Samples").agent("exceptions", "").agent("contention", "");
    java.agent("locals", "class=Samples,line=15").run()
});

fn passed(checks: &[&str]) -> &'static Output {
    checks.iter().fold(&RUN, |output, check| output.assert_line(&format!("ok {check}")))
}

#[test]
fn threads_groups_monitors_and_timers_are_described() {
    passed(&["atThreads", "atMonitors", "atTimers"]);
}

#[test]
fn stacks_agree_at_any_depth_and_frame_pops_are_cleared() {
    let output = passed(&["atStacks"]);
    assert_eq!(output.count("popped Threads.atStacks"), usize::from(jdk().version() < 25), "{output}");
}

#[test]
fn threads_are_suspended_stopped_and_interrupted() {
    let output = passed(&["atSuspension", "atSignals", "atVirtual"]);
    output.assert_line("deep died of poison").assert_line("waiter was interrupted");
    assert_eq!(output.count("ok atOnVirtual"), usize::from(jdk().version() >= 21), "{output}");
}

#[test]
fn locals_take_only_values_of_their_type() {
    passed(&["atLocals", "atNoTable"])
        .assert_line("locals false -128 x -30 40 -2199023255552 0.25 0.5 agent true [a]");
}

#[test]
fn methods_return_early() {
    let output = passed(&["atByte", "atTwin", "atVoid", "atOtherThread"]);
    output
        .assert_line("returned true -7 1099511627776 1.5 2.5 true")
        .assert_lacks("atVoid ran")
        .assert_line("spun 42");
}

#[test]
fn a_popped_frame_is_called_again() {
    let output = passed(&["atPaused"]).assert_line("paused 9 after 1");
    assert_eq!(output.lines().filter(|&line| line == "ok atPause").count(), 2, "{output}");
}

#[test]
fn the_exceptions_example_logs_lines() {
    EXAMPLES.assert_line(
        "java.lang.IllegalStateException at Samples.price(Samples.java:15), caught at Samples.main(Samples.java:8)",
    );
    assert!(include_str!("../../../jvmti-agent/examples/exceptions.rs").lines().count() <= 25);
}

#[test]
fn the_locals_example_prints_the_variables_in_scope() {
    let mut found = EXAMPLES.assert_line("Samples.price(Samples.java:15) on main").after("  ");
    found.sort_unstable();
    let expected =
        ["double total = 4.5", "int count = 3", "int[] discounts = null", "java.lang.String item = \"tea\""];
    assert_eq!(found, expected);
}

#[test]
fn the_locals_example_names_a_missing_option() {
    Java::program("threads/Samples")
        .agent("locals", "class=Samples")
        .exit_code(1)
        .run()
        .assert_contains("line=NUMBER");
}

#[test]
fn the_contention_example_names_the_lock_and_the_place() {
    assert_eq!(
        EXAMPLES.count("in 1 waits for Samples$Ledger at Samples.book(Samples.java:33)"),
        1,
        "{}",
        *EXAMPLES
    );
}
