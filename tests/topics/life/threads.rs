//! `PerThread`, and `manual` events for all threads or one.

use std::sync::LazyLock;

use jvmti_tests::{Output, jdk};

use super::program;

fn kinds() -> &'static [&'static str] {
    if jdk().version() >= 21 { &["platform", "virtual"] } else { &["platform"] }
}

static TALLIES: LazyLock<Output> = LazyLock::new(|| {
    let java = program("Tallies").option("-Djdk.virtualThreadScheduler.parallelism=4");
    let mut java = java.agent("life", "case=per-thread").exit_code(6).spawn();
    for _ in 0..=20 * kinds().len() {
        java.wait_for("dropped ");
    }
    java.finish()
});

#[test]
fn each_thread_has_one_value_which_is_dropped_after_its_end_handler() {
    let output = &*TALLIES;
    for kind in kinds() {
        for i in 0..20 {
            let expected = format!("count={} ended=true", 10 + i);
            assert_eq!(output.after(&format!("dropped {kind}{i} ")), [expected], "{output}");
        }
    }
    assert_eq!(output.count("moved virtual") > 0, jdk().version() >= 21, "{output}");
    output.assert_lacks("moved platform");
}

#[test]
fn the_values_of_live_threads_go_with_their_per_thread() {
    TALLIES.assert_line("values before and after the drop: 2, 0");
}

#[test]
fn a_value_is_refused_while_in_use_and_off_a_java_thread() {
    let output = &*TALLIES;
    output.assert_line("nested: this thread's `life::per_thread::Tally` is already in use");
    for (prefix, cause) in [("stranger: ", "UNATTACHED_THREAD"), ("too early: ", "WRONG_PHASE")] {
        assert!(output.after(prefix)[0].contains(cause), "{output}");
    }
}

#[test]
fn panicking_destructors_are_contained_and_spare_the_other_values() {
    let output = &*TALLIES;
    let reports = output.after("[life] ");
    assert_eq!(reports.len(), 2, "{output}");
    assert!(
        reports.iter().all(|line| line.contains("destructor panicked at") && line.ends_with("boom")),
        "{output}"
    );
    output.assert_line("dropped armed count=1 ended=true");
}

#[test]
fn an_exit_inside_with_leaves_the_value_alone() {
    TALLIES.assert_contains("at the end: this thread's").assert_lacks("dropped main");
}

#[test]
fn a_manual_event_is_switched_for_all_threads_or_one() {
    let output = program("Switches").agent("life", "case=manual").run();
    let steps = output.stdout.replace("seen\n", "seen ");
    assert_eq!(steps.lines().count(), 1 + 9 * kinds().len(), "{output}");
    for step in steps.lines() {
        assert_eq!(step.matches("seen ").count(), usize::from(step.contains(", on ")), "{step}\n{output}");
    }
    output.assert_lacks("[life]");
}
