//! Where in a method a frame can be changed.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, jdk};

/// The serial collector moves every young object.
static FRAMES: LazyLock<Output> = LazyLock::new(|| {
    let output = Java::program("frames/Places").option("-XX:+UseSerialGC").agent("frames", "").run();
    output.assert_line("survived");
    output
});

fn refused(what: &str, reason: &str) {
    let answers = FRAMES.after(&format!("{what}: "));
    assert!(matches!(answers[..], [answer] if answer.contains(reason)), "{what}: {}", *FRAMES);
}

#[test]
fn a_number_is_not_returned_where_the_collector_expects_a_reference() {
    refused("Places.atField", "at index 1 the operand stack holds a reference");
    refused("Places.atCall", "at a return instruction");
    FRAMES.assert_line("ints 3 305419896 3 305419896");
}

#[test]
fn a_forced_object_outlives_a_collection_during_the_exit() {
    if jdk().version() < 17 {
        refused("Places.objectAtStart", "return it at a return instruction");
        FRAMES.assert_line("objects own forced");
    } else {
        FRAMES.assert_line("objects forced forced");
    }
}

#[test]
fn a_forced_object_that_the_jvm_would_not_keep_never_reaches_the_caller() {
    refused("Places.objectInHandler", "return it at a return instruction");
    FRAMES.assert_line("uncaught own");
    FRAMES.assert_contains(if jdk().version() < 17 {
        "described own"
    } else {
        "described java.lang.InternalError"
    });
}

#[test]
fn no_exception_stays_pending_past_a_forced_return() {
    refused("Places.stoppedBefore", "about to throw an exception");
    refused("Places.stoppedAfter", "about to leave its frame");
    FRAMES.assert_line("stopped before java.lang.RuntimeException").assert_line("stopped later 7 7");
    FRAMES.assert_contains("leaves its frame after Breakpoint, and does not get its exception");
}

#[test]
fn a_forced_return_from_a_synchronized_block_does_not_throw() {
    refused("throw at exit", "`synchronized` block cannot throw");
    refused("stop at exit", "about to leave its frame");
    refused("stop from outside", "about to leave its frame");
    FRAMES.assert_line("block 305419896");
    // Only old JDKs have `Thread.stop`.
    if jvmti_tests::jdk().version() < 20 {
        FRAMES.assert_contains("after MethodExit, and does not get its exception");
    }
}

#[test]
fn a_variable_table_that_lies_is_not_believed() {
    refused("Places.lie", "a Places$Spread does not fit Places$Narrow");
    FRAMES.assert_line("locals 5 Places$Spread");
}

#[test]
fn a_frame_is_popped_only_while_its_parameters_have_their_types() {
    refused("Places.reused", "for another type");
    refused("Places.retyped", "for another type");
    FRAMES.assert_line("Places.reassigned: ()").assert_line("popped 4660 true new");
}

#[test]
fn a_constructor_of_the_jdk_runs_exactly_once() {
    refused("Places$Early.<init>", "the constructor of java.lang.ClassLoader may not have run");
    refused("Places$Twice.<init>", "could run twice");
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
