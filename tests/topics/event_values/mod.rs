//! What a JVM may hand to an agent: nulls, odd names, unknown numbers, and too old a version.

use jvmti_tests::{Java, c_agent, jdk};

#[test]
fn nulls_are_none_with_every_event_on_from_the_earliest_phase() {
    let java = Java::program("OddNames").agent("event_values", "case=everything");
    let output = java.jvm_leaks_local_refs().run();
    output.assert_line("done").assert_lacks("[event_values]");
    assert_eq!(output.number("nameless"), 8, "{output}");
    let is_early = !(19..=25).contains(&jdk().version());
    assert_eq!(
        output.count("can crash once the thread `main` has ended"),
        usize::from(!is_early),
        "{output}"
    );
    assert_eq!(output.number("threadless_loads") > 0, is_early, "{output}");
    for key in ["primordial", "threadless_binds"] {
        assert!(output.number(key) > 0, "{key}\n{output}");
    }
    for event in ["VmStart", "ClassFileLoadHook", "SingleStep", "MethodExit", "DynamicCodeGenerated"] {
        output.assert_contains(&format!("first {event}"));
    }
}

#[test]
fn odd_names_are_decoded() {
    let output = Java::program("OddNames").agent("event_values", "case=names").run();
    // jni replaces each of the three bytes of a lone surrogate.
    let names = [
        "a😀b",
        "a\0b",
        "a\u{fffd}\u{fffd}\u{fffd}b",
        "a\"b",
        "a<b",
        "a b",
        "a\nb",
        "😀\0\u{fffd}\u{fffd}\u{fffd}é",
    ];
    let names = names.map(|name| name.escape_default().to_string());
    for route in ["class odd.", "owner odd.", "thread "] {
        assert_eq!(output.after(route), names, "{output}");
    }
    assert_eq!(output.after("method "), names.map(|name| name.replace('<', "_")), "{output}");
    assert_eq!(output.after("event MethodEntry").len(), 8, "{output}");

    let reports = [r"a\u{0}b", r"a\nb", "😀\\u{0}\u{fffd}\u{fffd}\u{fffd}é"];
    let reports = reports.map(|name| format!("[event_values] handler `Names::entry` failed: {name}\n"));
    assert_eq!(output.stderr, reports.concat());
}

#[test]
fn an_unknown_phase_and_error_code_are_kept_and_shown() {
    let java = Java::program("Crowd").agent_path(c_agent("future_jvm"), "");
    let output = java.agent("event_values", "case=unknown").run();
    assert_eq!(output.stdout, "phase=99 is unknown (99)\ncode=4242\ndone\n", "{output}");
    output.assert_line(
        "[event_values] handler `Unknown::init` failed: GetTime failed: unknown JVMTI error 4242",
    );
    output.assert_contains("`Unknown::start` failed: JNI cannot be used in the unknown (99) phase");
}

fn virtual_thread(case: &str) -> Java {
    Java::program("event_values/Virtual")
        .option(format!("-Djdk={}", jdk().version()))
        .agent("event_values", format!("case={case}"))
}

#[test]
fn a_newer_event_names_the_jdk_that_it_needs() {
    let version = jdk().version();
    if version >= 21 {
        assert_eq!(virtual_thread("required").run().stdout, "virtual thread\ndone\n");
    } else {
        virtual_thread("required").exit_code(1).run().assert_line(&format!(
            "[event_values] cannot load: handler `required` cannot get VirtualThreadStart: \
             the event needs JDK 21 or later, and this is JDK {version}"
        ));
    }
}

#[test]
fn an_optional_handler_of_a_newer_event_loads_everywhere() {
    let output = virtual_thread("optional").run();
    let expected = if jdk().version() >= 21 { "loaded\nvirtual thread\ndone\n" } else { "loaded\ndone\n" };
    assert_eq!((&*output.stdout, &*output.stderr), (expected, ""), "{output}");
}
