//! `EventHandler` against HotSpot: the same operations give the same codes, and the same events in the same order.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, jdk};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    let seed = std::env::var("JVMTI_SEED").unwrap_or_else(|_| "1".to_owned());
    let has_virtual = (jdk().version() >= 21).to_string();
    Java::program("differential/Differential").agent("differential", "").args([has_virtual, seed]).run()
});

#[test]
fn both_sides_give_the_same_codes_and_events() {
    let output = &*RUN;
    output.assert_lacks("MISMATCH").assert_line("left enabled: {}");
    for (what, least) in [("compared", 50_000), ("operations", 4000), ("refused", 100), ("environments", 20)]
    {
        assert!(output.number(what) >= least, "too few: {what}\n{output}");
    }
    for event in [
        "MethodEntry",
        "MethodExit",
        "Exception",
        "ExceptionCatch",
        "MonitorWait",
        "MonitorWaited",
        "ClassLoad",
        "ClassPrepare",
    ] {
        assert!(output.number(event) >= 50, "too few: {event}\n{output}");
    }
    for event in ["ThreadStart", "ThreadEnd"] {
        assert!(output.number(event) >= 3, "too few: {event}\n{output}");
        assert_eq!(output.count(&format!("Virtual{event}=")), usize::from(jdk().version() >= 21));
    }
}

/// HotSpot's code comes first. Ours is the specification's.
#[test]
fn hotspot_accepts_any_mode_and_refuses_a_thread_for_more_events() {
    RUN.assert_line("bad mode: [0, 103]").assert_line("allocations of one thread: [103, 0]");
}

#[test]
fn hotspot_checks_in_another_order_and_jdk_21_takes_a_thread_for_virtual_starts() {
    let version = jdk().version();
    RUN.assert_line("start of one thread: [103, 103]").assert_line("start of an ended thread: [15, 103]");
    RUN.assert_line(&format!(
        "no capability and an ended thread: [{}, 99]",
        if version < 21 { 15 } else { 99 }
    ));
    let expected: &[&str] = match version {
        ..21 => &[],
        21 => &["[0, 103]"],
        _ => &["[103, 103]"],
    };
    assert_eq!(RUN.after("virtual start of one thread: "), expected);
}
