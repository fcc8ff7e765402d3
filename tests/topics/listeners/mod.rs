//! How handlers combine, and what follows from them: order, chaining, capabilities and enabling.

use std::fs;
use std::sync::LazyLock;

use jvmti_tests::{Java, Output, Scratch, agent};

static PLAIN: LazyLock<Output> = LazyLock::new(|| java("").run());
static CHAINS: LazyLock<Output> = LazyLock::new(|| java("chains,middle,collections").run());
static SWITCH: LazyLock<Output> = LazyLock::new(|| java("switch").run());

fn java(options: &str) -> Java {
    Java::program("listeners/Listened").agent("listeners", options)
}

#[track_caller]
fn assert_refused(java: Java, cause: &[&str]) {
    let output = java.exit_code(1).run();
    let reports = output.after("[listeners] cannot load: ");
    assert!(matches!(reports[..], [report] if cause.iter().all(|part| report.contains(part))), "{output}");
    output.assert_lacks("ran first").assert_lacks("word-0");
}

#[test]
fn handlers_run_in_order_across_methods_fields_and_exports() {
    let fields = ["plain upper", "plain lower", "middle upper", "middle lower", "boxed upper", "boxed lower"];
    let expected = [&["first"][..], &fields, &["library of 7 letters", "last"]].concat();
    assert_eq!(CHAINS.after("ran "), expected, "{}", *CHAINS);
    assert_eq!(CHAINS.after("ended "), ["plain", "middle", "boxed"], "{}", *CHAINS);
}

#[test]
fn handlers_after_a_none_field_keep_their_order() {
    let expected =
        ["first", "plain upper", "plain lower", "boxed upper", "boxed lower", "library of 7 letters", "last"];
    assert_eq!(PLAIN.after("ran "), expected, "{}", *PLAIN);
}

#[test]
fn class_bytes_chain_and_a_failed_handler_changes_nothing() {
    PLAIN.assert_line("word-0");
    CHAINS.assert_line("word-2");
    let failures = CHAINS.after("[listeners] handler `Rewriter::loading` failed: ");
    assert_eq!(failures, ["changed its mind"], "{}", *CHAINS);
}

#[test]
fn native_addresses_chain_and_a_failed_handler_changes_nothing() {
    let output = &*CHAINS;
    let steps: Vec<_> = output.after("bound ").iter().filter_map(|line| line.split_once(' ')).collect();
    let [first, second, third] = steps[..] else { panic!("expected three handlers\n{output}") };
    assert_eq!((first.1, second.1), (second.0, third.0), "{output}");
    assert!(steps.iter().all(|(before, after)| before != after), "{output}");
    assert_eq!(output.number("free"), 102, "{output}");
}

#[test]
fn only_the_capabilities_of_present_handlers_are_taken() {
    PLAIN.assert_line("capabilities {}");
    SWITCH.assert_line("capabilities {can_generate_method_entry_events}");
    CHAINS.assert_line(
        "capabilities {can_generate_native_method_bind_events, can_generate_garbage_collection_events}",
    );
}

#[test]
fn a_manual_event_is_on_only_while_and_where_it_is_enabled() {
    assert_eq!(SWITCH.after("marked "), ["enable", "during", "alone"], "{}", *SWITCH);
}

/// The manual handler shows whether the other field has enabled the event that they share.
#[test]
fn an_option_field_enables_its_event_only_when_it_is_some() {
    SWITCH.assert_lacks("entry ");
    // The manual handler of the same event is neither turned on by this one, nor turns it off.
    let both = java("switch,entries").run();
    both.assert_line("entry before");
    assert_eq!(both.after("marked "), SWITCH.after("marked "), "{both}");
    both.assert_line("entry after");
}

#[test]
fn a_load_that_returns_an_error_names_it() {
    assert_refused(java("number=many"), &["option `number`", "invalid digit"]);
}

#[test]
fn a_load_that_panics_says_where() {
    assert_refused(java("panic"), &["`Agent::load`", "told to panic", "listeners/agent.rs"]);
}

#[test]
fn a_second_load_of_one_library_is_refused() {
    assert_refused(java("").agent("listeners", ""), &["already loaded"]);
}

#[test]
fn a_load_that_lacks_a_capability_names_handler_event_and_capability() {
    let (library, scratch) = (agent("listeners"), Scratch::new());
    let copy = scratch.path().join(library.file_name().unwrap());
    fs::copy(&library, &copy).unwrap();
    assert_refused(
        java("breakpoints").agent_path(copy, "breakpoints"),
        &["handler `breakpoints` cannot get Breakpoint", "can_generate_breakpoint_events is held by another"],
    );
}
