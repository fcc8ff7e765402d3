//! Uses that HotSpot does not survive are refused, and their harmless neighbours work.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, is_skipped_before, jdk};

fn run(case: &str, options: &[&str]) -> Output {
    let agent = if case == "frames" { "frames" } else { "" };
    let output = Java::program("guards/Guards").options(options).arg(case).agent("guards", agent).run();
    output.assert_line("survived");
    output
}

/// The serial collector moves every young object.
static FRAMES: LazyLock<Output> = LazyLock::new(|| run("frames", &["-XX:+UseSerialGC"]));

fn refused(what: &str, reason: &str) {
    let answers = FRAMES.after(&format!("{what}: "));
    assert!(matches!(answers[..], [answer] if answer.contains(reason)), "{what}: {}", *FRAMES);
}

#[test]
fn a_number_is_not_returned_where_the_collector_expects_a_reference() {
    refused("Guards.atField", "at index 1 the operand stack holds a reference");
    refused("Guards.atCall", "at a return instruction");
    FRAMES.assert_line("ints 3 305419896 3 305419896");
}

#[test]
fn a_forced_object_outlives_a_collection_during_the_exit() {
    if jdk().version() < 17 {
        refused("Guards.objectAtStart", "return it at a return instruction");
        FRAMES.assert_line("objects own forced");
    } else {
        FRAMES.assert_line("objects forced forced");
    }
}

#[test]
fn a_forced_object_that_the_jvm_would_not_keep_never_reaches_the_caller() {
    refused("Guards.objectInHandler", "return it at a return instruction");
    FRAMES.assert_line("uncaught own");
    FRAMES.assert_contains(if jdk().version() < 17 {
        "described own"
    } else {
        "described java.lang.InternalError"
    });
}

#[test]
fn no_exception_stays_pending_past_a_forced_return() {
    refused("Guards.stoppedBefore", "about to throw an exception");
    refused("Guards.stoppedAfter", "about to leave its frame");
    FRAMES.assert_line("stopped before java.lang.RuntimeException").assert_line("stopped later 7 7");
    FRAMES.assert_contains("leaves its frame after Breakpoint, and does not get its exception");
}

#[test]
fn a_forced_return_from_a_synchronized_block_does_not_throw() {
    refused("throw at exit", "`synchronized` block cannot throw");
    refused("stop at exit", "about to leave its frame");
    FRAMES.assert_line("block 305419896").assert_contains("after MethodExit, and does not get its exception");
}

#[test]
fn a_variable_table_that_lies_is_not_believed() {
    refused("Guards.lie", "a Guards$Spread does not fit Guards$Narrow");
    FRAMES.assert_line("locals 5 Guards$Spread");
}

#[test]
fn a_frame_is_popped_only_while_its_parameters_have_their_types() {
    refused("Guards.reused", "for another type");
    refused("Guards.retyped", "for another type");
    FRAMES.assert_line("Guards.reassigned: ()").assert_line("popped 4660 true new");
}

#[test]
fn a_constructor_of_the_jdk_runs_exactly_once() {
    refused("Guards$Early.<init>", "the constructor of java.lang.ClassLoader may not have run");
    refused("Guards$Twice.<init>", "could run twice");
    refused("module", if jdk().version() < 11 { "needs JDK 9" } else { "constructor has not run" });
    FRAMES.assert_line("fields 0 0");
}

#[test]
fn a_frame_of_the_jdk_is_not_changed() {
    for what in ["local of the JDK", "pop of the JDK", "java.util.BitSet.flip"] {
        refused(what, "the JDK's own code");
    }
    FRAMES.assert_line("bits {4}");
}

#[test]
fn a_stop_waits_until_a_contended_monitor_is_entered_and_spares_the_threads_of_the_jvm() {
    run("contention", &["-Xbatch"])
        .assert_line("waited: \"java.lang.Object\"")
        .assert_line("the worker got java.lang.RuntimeException")
        .assert_contains("stop Finalizer: the thread cannot be stopped");
}

#[test]
fn only_classes_that_are_loaded_come_out_of_a_heap_walk() {
    run("mirrors", &[]).assert_line("found [true, true, true, true]");
}

#[test]
fn the_filler_of_an_allocation_buffer_is_not_handed_out() {
    let output = run("fillers", &["-XX:+UseSerialGC", "-XX:TLABSize=1m", "-XX:-ResizeTLAB"]);
    output.assert_line("fetched [\"int[]\"]");
    assert_eq!(output.number("seen") > 1, jdk().version() < 19, "{output}");
}

#[test]
fn the_state_of_a_thread_that_ends_can_be_asked_for() {
    run("states", &[]).assert_lacks("Exception");
}

#[test]
fn a_patched_constant_pool_is_refused() {
    let form = if jdk().version() < 11 { "LambdaForm$MH refused" } else { "LambdaForm$MH read" };
    run("pools", &[]).assert_line(form).assert_line("Guards$$Lambda read");
}

#[test]
fn a_virtual_thread_is_refused_until_it_is_constructed() {
    if is_skipped_before(21) {
        return;
    }
    let output = run("newborn", &["-XX:-UseTLAB"]);
    for what in ["state: ", "stacks: ", "subscription: "] {
        assert!(
            matches!(output.after(what)[..], [answer] if answer.contains("constructor has not run")),
            "{output}"
        );
    }
}

#[test]
fn java_does_not_run_while_a_virtual_thread_unmounts() {
    if is_skipped_before(21) {
        return;
    }
    run("unmount", &[])
        .assert_line("class: \"java.lang.VirtualThread\"")
        .assert_contains("sleep: JNI cannot be used in VirtualThreadUnmount");
}
