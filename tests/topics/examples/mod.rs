//! The examples of `jvmti-agent` do what they say.

mod hooks;

use std::collections::BTreeSet;

use jvmti_agent::EventInfo;
use jvmti_tests::{Java, Output, jdk};

#[test]
fn hello_greets_before_the_program_runs() {
    let output = Java::program("hello/Hello").agent("hello", "").run();
    assert_eq!(output.lines().collect::<Vec<_>>(), ["hello from main", "Hello from Java"], "{output}");
}

fn calls(mode: &str) -> Java {
    Java::program("bench/Calls").args(["2", "3"]).agent("count", mode)
}

#[test]
fn count_counts_every_entry() {
    for mode in ["count", "dynamic", "jni"] {
        let output = calls(mode).run();
        assert!(output.number("events") > 2 * 3 * 1001, "{output}");
    }
}

#[test]
fn count_finds_one_method_by_its_names() {
    let output = calls("names").run();
    assert_eq!(output.number("events"), 2 * 3 * 1000, "{output}");
}

#[test]
fn count_probes_one_method() {
    let output = calls("probe").run();
    assert_eq!(output.number("events"), 2 * 3, "{output}");
}

#[test]
fn count_refuses_an_unknown_mode() {
    calls("tally")
        .exit_code(1)
        .run()
        .assert_contains("unknown mode `tally`; the modes are count, names, dynamic, jni and probe");
}

/// The first word of each line of the log.
fn logged(output: &Output) -> BTreeSet<&str> {
    output.stderr.lines().map(|line| line.split(' ').next().unwrap_or_default()).collect()
}

#[test]
fn events_logs_the_picked_events_one_a_line() {
    let output = Java::program("OddName").agent("events", "VMInit,ThreadEnd,VmDeath").run();
    assert_eq!(logged(&output), ["ThreadEnd", "VmDeath", "VmInit"].into(), "{output}");
    output.assert_line(r#"VmInit { thread: "main" }"#);
    output.assert_line(r#"ThreadEnd { thread: "two\nlines \"quoted\"" }"#);
}

#[test]
fn events_logs_everything_by_default() {
    let output = Java::program("hello/Hello").agent("events", "").jvm_leaks_local_refs().run();
    assert_eq!(output.stdout, "Hello from Java\n", "{output}");
    output.assert_line(r#"MethodEntry { thread: "main", method: "Hello.main" }"#);
    let logged = logged(&output);
    for expected in [
        "VmStart",
        "MethodExit",
        "SingleStep",
        "ClassFileLoadHook",
        "NativeMethodBind",
        "DynamicCodeGenerated",
        "VmDeath",
    ] {
        assert!(logged.contains(expected), "no {expected} among {logged:?}");
    }
    for word in logged {
        assert!(
            EventInfo::ALL.iter().any(|event| event.name().eq_ignore_ascii_case(word)),
            "a line starts with {word}"
        );
    }
}

#[test]
fn events_steps_from_start_up_beside_the_other_events() {
    let available = EventInfo::ALL.iter().filter(|event| u32::from(event.since().jdk()) <= jdk().version());
    let names: Vec<_> = available.map(EventInfo::name).filter(|&name| name != "MethodExit").collect();
    let output = Java::program("hello/Hello").agent("events", names.join(",")).run();
    output.assert_line(r#"SingleStep { thread: "main", method: "Hello.main", location: 3 }"#);
}

#[test]
fn events_refuses_an_unknown_name_and_lists_the_valid_ones() {
    let output = Java::program("hello/Hello").agent("events", "VMInit,ClassLoaded").exit_code(1).run();
    let valid: Vec<_> = jvmti_spec::events().unwrap().all().map(|event| event.name.clone()).collect();
    output.assert_contains(&format!("unknown event `ClassLoaded`; the events are {}", valid.join(", ")));
}
