//! References, raw monitors, local storage, agent threads and native methods.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("state/State")
        .option("-XX:NativeMemoryTracking=summary")
        .args(["collections", "references", "lookups", "monitors", "storage"])
        .args(["panic", "exception", "unknown", "threads"])
        .agent("state", "")
        .run()
});

/// Each pair is a label, and how the rest of its only line starts.
#[track_caller]
fn assert_shown(expected: &[(&str, &str)]) {
    for (what, start) in expected {
        let found = RUN.after(&format!("{what}: "));
        assert!(matches!(found[..], [rest] if rest.starts_with(start)), "{what}: {start}\n{}", *RUN);
    }
}

#[test]
fn an_agent_thread_runs_before_the_main_thread_starts() {
    let output = Java::program("state/StartUp").agent("vminit", "").run();
    let expected = [
        "VMInit: main",
        "ThreadStart: JVMTI_THREAD-Test1919",
        "Test1919AgentThread: JVMTI_THREAD-Test1919",
        "ThreadStart: main",
    ];
    assert_eq!(output.lines().collect::<Vec<_>>(), expected, "{output}");
}

#[test]
fn a_global_reference_holds_its_object_until_it_is_dropped() {
    assert_shown(&[
        ("read unattached", "\"kept\""),
        ("weak while held", "Some(\"kept\")"),
        ("weak after dropping", "None"),
        ("null", "(true, None)"),
        ("reference unattached", "Some(UNATTACHED_THREAD)"),
        ("reference at load", "Some(WRONG_PHASE)"),
    ]);
}

#[test]
fn references_are_dropped_in_collections_while_threads_tag() {
    assert_shown(&[("tagged, dropped in events, freed", "(9000, 4500, 9000)")]);
}

#[test]
fn lookups_on_an_agent_thread_leave_nothing() {
    assert!(RUN.number("blocks_left") < 500, "{}", *RUN);
    assert!(RUN.number("blocks_of_a_leak") > 1000, "{}", *RUN);
}

#[test]
fn a_monitor_excludes_waits_and_notifies() {
    assert_shown(&[
        ("turns", "300"),
        ("timeouts", "()"),
        ("notify at load", "()"),
        ("wait at load", "Some(WRONG_PHASE)"),
        ("interrupted", "(Some(INTERRUPT), 1, true)"),
    ]);
}

#[test]
fn a_monitor_never_lends_its_value_twice() {
    for what in ["second lock", "second lock at load", "lock after waiting", "forgotten", "forgotten at load"]
    {
        assert_shown(&[(what, "None this thread has already locked")]);
    }
}

#[test]
fn a_monitor_refuses_a_thread_that_is_not_attached() {
    for what in ["lock unattached", "create unattached", "other thread at load", "guard after detaching"] {
        assert_shown(&[(what, "Some(UNATTACHED_THREAD)")]);
    }
    assert_shown(&[("lock visiting", "5")]);
}

#[test]
fn the_environment_stores_one_value_of_each_type() {
    assert_shown(&[
        ("empty storage", "None the environment stores no `&str`"),
        ("absent", "None the environment stores no `u8`"),
        ("repeated", "None the environment already stores a `u8`"),
        ("stored", "(7, \"from load\")"),
        ("storage unattached", "7"),
        ("seen in a collection", "Seen(\"from load\")"),
    ]);
}

#[test]
fn a_thread_that_fails_is_reported_once() {
    RUN.assert_line("thread crab 🦀 is a daemon: true").assert_line("done");
    assert_shown(&[
        ("spawned", "\"endless\""),
        ("thread at load", "Some(WRONG_PHASE) cannot start thread `early`"),
        ("[state] thread `failing` failed", "no luck"),
    ]);
    RUN.assert_contains("[state] thread `panicking` panicked at tests/topics/state/agent/threads.rs:");
    assert_eq!((RUN.count("[state]"), RUN.count("thread trouble")), (2, 1), "{}", *RUN);
}

#[test]
fn natives_are_registered_without_initializing_the_class() {
    assert_shown(&[("initialized by registering", "false"), ("natives", "42 true")]);
}

#[test]
fn a_failing_native_throws_to_its_caller() {
    RUN.assert_line("unknown threw java.lang.RuntimeException: no case `unknown`")
        .assert_line("exception threw java.lang.IllegalStateException: mine")
        .assert_contains("panic threw java.lang.RuntimeException: the native method panicked at tests/");
}

#[test]
fn a_native_that_does_not_fit_is_refused() {
    for (what, fault) in [
        ("as static", ".instance is not static, but the implementation is"),
        ("as instance", ".unbound is static, but the implementation is not"),
        ("descriptor", ".twice is (I)I, but the implementation is ()I"),
        ("not native", ".plain is not native"),
        ("return type", ".boxed has a return type that cannot be checked"),
    ] {
        assert_shown(&[(what, &format!("None cannot register native methods: State$Lazy{fault}"))]);
    }
    assert_shown(&[
        (
            "inherited",
            "Some(NOT_FOUND) cannot register native methods: State$Lazy declares no method `hashCode`",
        ),
        ("unprepared", "Some(CLASS_NOT_PREPARED)"),
        ("null class", "Some(INVALID_CLASS)"),
        ("rebind as static", "None State$Lazy.self is not static"),
        ("rebind as instance", "None State$Lazy.twice is static"),
    ]);
    RUN.assert_contains("unbound threw java.lang.UnsatisfiedLinkError")
        .assert_contains("instance threw java.lang.UnsatisfiedLinkError");
}
