//! Classes, methods, fields, modules and settings. The agent `classes` makes most of the assertions.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, c_agent, classes};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("classes/Subjects")
        .option(format!("-Dsubjects={}", classes("classes").display()))
        .options(["-Dchanged=before", "-Dbytes=before", "-Xverify:all"])
        .agent_path(c_agent("classes_natives"), "")
        .agent("classes", "")
        .run()
});

fn passed(checks: &[&str]) -> &'static Output {
    for check in checks {
        RUN.assert_line(&format!("passed {check}"));
    }
    RUN.assert_lacks("[classes]")
}

#[test]
fn classes_of_every_kind_are_described() {
    passed(&["classes", "odd classes", "loaders", "class files", "objects"]);
}

#[test]
fn members_are_described_and_foreign_or_stale_ids_are_refused() {
    passed(&["methods", "fields", "stale ids"]);
}

#[test]
fn modules_change_as_java_sees_them() {
    passed(&["modules"]);
}

#[test]
fn classes_are_redefined_and_retransformed() {
    passed(&["redefinition", "prefixes"])
        .assert_line("nested: this thread is already redefining or retransforming classes")
        .assert_line("round 1: version 0")
        .assert_line("round 2: version 1");
}

#[test]
fn breakpoints_and_watches_fire_until_they_are_cleared() {
    let output = passed(&["breakpoints and watches"]);
    assert_eq!(
        (output.after("read "), output.after("written ")),
        (vec!["watched"], vec!["watched"]),
        "{output}"
    );
    let refusal = "Subjects$Running.text is obsolete, so it cannot have a breakpoint";
    assert_eq!(output.after("stopped: "), [refusal], "{output}");
}

#[test]
fn settings_take_effect() {
    passed(&["capabilities", "properties", "search", "settings"])
        .assert_line("property after")
        .assert_contains("java.util.zip.Adler32")
        .assert_lacks("java.util.zip.DataFormatException");
}

#[test]
fn generated_code_is_replayed() {
    passed(&["generated events"])
        .assert_line("replay: GenerateEvents cannot be called during an event that has no JNI")
        .assert_contains("AddToSystemClassLoaderSearch: JNI cannot be used during this event");
}

#[test]
fn a_jni_function_is_replaced_and_restored() {
    let output = Java::program("hello/Hello").agent("jni_table", "").run();
    assert_eq!(output.number("during"), 0x1_0002, "{output}");
    assert!(output.number("before") >= 0x1_0008, "{output}");
    assert_eq!(output.number("after"), output.number("before"), "{output}");
}
