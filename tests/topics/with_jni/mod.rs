//! JNI in handlers: exceptions, re-entry, and the places where it is refused.

use jvmti_tests::{Java, Output};

const UNDISTURBED: &str =
    "caught java.lang.IllegalStateException\ncaught java.lang.NegativeArraySizeException\njoined\n";
const THROWN: &str = "java.lang.NumberFormatException: For input string: \"from the agent\"";

/// Asserts that the application saw nothing, and that each handler got one report with all of `parts`.
#[track_caller]
fn assert_contained(then: &str, parts: &[&str]) {
    let output =
        Java::program("with_jni/Bystander").agent("with_jni", format!("case=exceptions,then={then}")).run();
    assert_eq!(output.stdout, UNDISTURBED, "{output}");
    let handlers = ["init", "prepare", "entry", "exception", "end"];
    assert_eq!(output.stderr.lines().count(), handlers.len(), "{output}");
    for (line, handler) in output.stderr.lines().zip(handlers) {
        assert!(line.starts_with(&format!("[with_jni] handler `Thrower::{handler}` ")), "{output}");
        assert!(parts.iter().all(|part| line.contains(part)), "{output}");
    }
}

#[test]
fn an_exception_becomes_an_error() {
    assert_contained("return", &["failed: ", THROWN]);
}

#[test]
fn an_ignored_exception_becomes_an_error() {
    assert_contained("ignore", &["failed: Java exception was left pending", THROWN]);
}

#[test]
fn an_exception_that_a_panic_leaves_is_cleared() {
    assert_contained("panic", &["is switched off: it panicked", "pending is true"]);
}

#[test]
fn the_applications_pending_exception_survives() {
    let output = Java::program("with_jni/Bystander").agent("with_jni", "case=allocation").run();
    assert_eq!(output.stdout, UNDISTURBED.replacen('\n', "\nparsed 42\n", 1), "{output}");
    output.assert_contains("`Allocation::throws` failed").assert_contains(THROWN);
    output.assert_contains("`Allocation::panics` is switched off");
}

#[test]
fn only_reentrant_and_class_handlers_see_the_agents_own_calls() {
    let output = Java::program("with_jni/Described").agent("with_jni", "case=recursion").run();
    let counts = ["ordinary handler", "reentrant handler", "class handler"].map(|line| output.count(line));
    assert_eq!((counts, output.number("calls")), ([2, 4, 1], 4), "{output}");
    assert_eq!(output.stderr, "");
}

fn thrown(method: &str) -> Output {
    Java::program("with_jni/Thrown")
        .option(format!("-Dmethod={method}"))
        .agent("with_jni", "case=throwing")
        .jvm_leaks_local_refs()
        .run()
}

#[test]
fn throw_new_reaches_the_application() {
    for (method, expected) in
        [("onEntry", "java.io.IOException: on entry\n"), ("onExit", "body\njava.io.IOException: on exit\n")]
    {
        let output = thrown(method);
        assert_eq!((&*output.stdout, &*output.stderr), (expected, ""), "{output}");
    }
}

#[test]
fn a_throw_new_that_fails_throws_nothing() {
    for (method, class) in [
        ("missingClass", "no/such/Class"),
        ("notThrowable", "java/lang/String"),
        ("noConstructor", "Thrown$Wordless"),
        ("failingConstructor", "Thrown$Failing"),
    ] {
        let output = thrown(method);
        assert_eq!(output.stdout, "returned\n", "{output}");
        output.assert_contains(&format!("`Throwing::entry` failed: cannot throw {class}"));
    }
}

#[test]
fn jni_is_refused_where_it_would_crash() {
    let mut java = Java::program("with_jni/Busy").agent("with_jni", "case=refusals").spawn();
    let mut awaited = vec!["gc finish: ", "compiled: ", "generated: "];
    while !awaited.is_empty() {
        let line = java.read_line();
        awaited.retain(|place| !line.starts_with(place));
    }
    java.send("stop");
    let output = java.finish();
    for (place, reason) in [
        ("init: ", "granted"),
        ("load: ", "phase"),
        ("primordial, kept: ", "phase"),
        ("primordial, event: ", "JNI cannot be used in the primordial phase"),
        ("gc start: ", "JNI cannot be used during this event"),
        ("gc finish: ", "JNI cannot be used during this event"),
        ("compiled: ", "JNI cannot be used during this event"),
        ("generated: ", "JNI cannot be used during this event"),
    ] {
        let answers = output.after(place);
        assert!(answers.first().is_some_and(|answer| answer.contains(reason)), "{place}{reason}\n{output}");
    }
    assert_eq!(output.count("granted"), 1, "{output}");
}
