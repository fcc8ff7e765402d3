//! The names of threads, classes and methods, and stack traces, against what Java says.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, jdk};

static NAMES: LazyLock<Output> = LazyLock::new(|| Java::program("stacks/Names").agent("stacks", "").run());

// Reflection keeps soft references to the classes that it has seen.
static CHURN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("stacks/Churn").option("-XX:SoftRefLRUPolicyMSPerMB=0").agent("stacks", "").run()
});

#[test]
fn a_thread_name_keeps_characters_beyond_ascii() {
    assert_eq!(NAMES.after("agent thread "), ["wörker 🦀"], "{}", *NAMES);
}

#[test]
fn class_names_are_those_of_get_type_name() {
    let (found, expected) = (NAMES.after("agent class "), NAMES.after("java class "));
    assert_eq!((found.len(), expected.len()), (15, 15), "{}", *NAMES);
    if jdk().version() >= 15 {
        assert_eq!(found, expected, "{}", *NAMES);
    } else {
        // The last two are a lambda and an array of it, whose suffixes these JVMs do not share with JVMTI.
        assert_eq!(found[..13], expected[..13], "{}", *NAMES);
        let (lambda, _) = expected[13].split_once('/').unwrap();
        assert!(found[13].starts_with(&format!("{lambda}/")), "{}", *NAMES);
        assert_eq!(found[14], format!("{lambda}[]"), "{}", *NAMES);
    }
}

#[test]
fn a_stack_trace_has_the_methods_files_and_lines_of_a_throwable() {
    let (found, expected) = (NAMES.after("agent frame "), NAMES.after("java frame "));
    assert_eq!(expected.len(), 5, "{}", *NAMES);
    let waiting = found.iter().take_while(|frame| frame.starts_with("java.lang.Object.wait")).count();
    assert_eq!(found[waiting..], expected, "{}", *NAMES);
    assert!(found[0].ends_with("(Native Method)"), "{}", *NAMES);
    assert_eq!(NAMES.after("agent top "), found[..1], "{}", *NAMES);
}

#[test]
fn method_names_outlive_their_classes_and_keep_no_loader_alive() {
    let output = &*CHURN;
    assert_eq!(output.number("alive"), 0, "{output}");
    let kept = output.after("kept ");
    assert_eq!(kept.len(), 500, "{output}");
    for (number, name) in (100..).zip(&kept) {
        let methods = ["<init>", "work"].map(|method| format!("\"Churn$Copy{number}.{method}()V\""));
        assert!(methods.iter().any(|method| method == name), "{name}\n{output}");
    }
    assert_eq!(output.after("recalled "), kept, "{output}");
}

#[test]
fn a_method_first_named_after_its_class_is_gone_is_an_error() {
    let late = CHURN.after("late ");
    assert_eq!(late.len(), 500, "{}", *CHURN);
    assert!(late.iter().all(|answer| answer.contains("INVALID_METHODID")), "{}", *CHURN);
}
