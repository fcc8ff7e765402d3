//! What the frames under a changed one can take.

use jvmti_tests::{Java, Output, Scratch, is_skipped_before, java_agent, jdk};

fn program(role: &str, case: &str) -> Java {
    Java::program("callers/Callers").agent("callers", format!("role={role}")).arg(case)
}

fn run(role: &str, case: &str) -> Output {
    program(role, case).run()
}

#[test]
fn a_call_that_the_jvm_makes_for_itself_does_not_throw() {
    for role in ["hook", "event"] {
        let output = run(role, "property");
        output.assert_line("throw: ok").assert_line("caught");
        if jdk().version() <= 11 {
            output.assert_contains("the JVM has called java.lang.System.getProperty for itself");
        }
    }
    // From JDK 14 on, the JVM starts a thread for notifications.
    if jdk().version() >= 14 {
        run("thread", "property").assert_contains("the JVM has called java.lang.Thread.<init> for itself");
    }
}

#[test]
fn the_jdk_throws_to_the_application_but_not_after_it_has_freed_memory_for_itself() {
    let output = program("exit", "compress").jvm_leaks_local_refs().run();
    assert!(output.after("throw: ")[0].contains("internal to the JDK"), "{output}");
    output.assert_line("throw: ok").assert_line("caught");
}

#[test]
fn neither_a_cleaner_nor_the_thread_that_runs_it_throws() {
    // Each buffer has to wait for the cleaner of the one before.
    let run = |role| program(role, "buffers").option("-XX:MaxDirectMemorySize=1500k").run();
    let output = run("cleaner");
    assert!(output.after("throw: ")[0].contains("Cleaner"), "{output}");
    if jdk().version() >= 11 {
        run("references").assert_contains("the JVM has called java.lang.ref.Reference$ReferenceHandler.run");
    } else {
        let output = program("cleaner", "task").run();
        assert!(output.after("throw: ")[0].contains("sun.misc.Cleaner.clean"), "{output}");
    }
}

#[test]
fn nothing_is_thrown_under_a_premain() {
    let scratch = Scratch::new();
    let option = java_agent(&scratch, "Callers");
    let output = program("cleaner", "plain").option(option).run();
    assert!(output.after("throw: ")[0].contains("loadClassAndCallPremain"), "{output}");
    output.assert_line("calls 2");
}

#[test]
fn nothing_is_thrown_in_an_upcall() {
    if !is_skipped_before(22) {
        let java = Java::program("callers/Upcall").option("--enable-native-access=ALL-UNNAMED");
        let output = java.agent("callers", "role=cleaner").run();
        assert!(output.after("throw: ")[0].contains("jdk.internal.foreign.abi."), "{output}");
        output.assert_line("called back");
    }
}

#[test]
fn the_jdks_internals_get_an_exception_only_from_a_method_that_declares_one() {
    let output = run("io", "io");
    output.assert_line("<init>: ok").assert_line("caught");
    // Later ones keep the array in a subclass.
    if jdk().version() <= 17 {
        output.assert_contains("it declares no exception, and sun.nio.ch.IOVecWrapper.get may expect none");
    }
}

#[test]
fn nothing_is_thrown_while_a_library_is_loaded_or_an_internal_error_is_made() {
    let output = run("native", "library");
    assert!(output.after("exists: ")[0].contains("ClassLoader.loadLibrary"), "{output}");
    assert!(output.after("<init>: ")[0].contains("java.lang.InternalError.<init>"), "{output}");
}

#[test]
fn no_call_frees_the_native_memory_of_the_code_that_it_interrupts() {
    let output = run("reentry", "deflate");
    assert!(output.after("get: ")[0].contains("this thread is in sun.nio.ch.IOVecWrapper.get"), "{output}");
    assert!(output.after("address: ")[0].contains("this thread is in java.util.zip."), "{output}");
}

#[test]
fn no_stream_is_used_in_the_middle_of_jdk_8s_read_of_a_zip_file() {
    let output = run("reentry", "unzip");
    let expected = if jdk().version() == 8 { "whose native memory the call could free" } else { "ok" };
    assert!(output.after("read: ")[0].ends_with(expected), "{output}");
}

#[test]
fn a_privileged_action_is_not_run_without_a_caller() {
    let output = run("privileged", "plain");
    assert!(output.after("privileged: ")[0].contains("internal to the JDK"), "{output}");
}

#[test]
fn a_call_through_a_method_handle_is_not_repeated() {
    run("pop", "plain").assert_line("pop: ok").assert_line("calls 2");
    run("pop", "handle").assert_contains("it was called through a method handle").assert_line("calls 1");
}

#[test]
fn a_call_is_not_repeated_where_a_collection_could_lose_its_arguments() {
    let assert_refused = |output: Output, is_refused: bool| match is_refused {
        true => _ = output.assert_contains("a collection could lose its arguments").assert_line("calls 1"),
        false => _ = output.assert_line("pop: ok").assert_line("calls 2"),
    };
    assert_refused(run("pop", "argument"), false);
    assert_refused(run("pop", "locked"), jdk().version() < 17);
    assert_refused(run("pop_late", "plain"), false);
    assert_refused(run("pop_late", "argument"), jdk().version() >= 16);
    assert_refused(program("pop_late", "argument").option("-XX:-EliminateAllocations").run(), false);
}

#[test]
fn a_call_on_a_virtual_thread_is_not_repeated() {
    if !is_skipped_before(21) {
        run("pop", "virtual").assert_contains("it is on a virtual thread").assert_line("calls 1");
    }
}

#[test]
fn a_waiting_virtual_thread_shows_this_only_in_java_frames() {
    if !is_skipped_before(21) {
        let output = run("none", "waiting");
        output.assert_line("java.lang.Object.wait: ok");
        assert!(output.after("java.lang.Object.wait0: ")[0].contains("native frame"), "{output}");
    }
}

#[test]
fn a_watched_field_can_be_read_as_a_virtual_thread_gets_a_monitor() {
    if !is_skipped_before(21) {
        let output = run("entered", "contending");
        output.assert_line("calls: ok").assert_line("calls: 0");
        assert_eq!(output.after("tid: ")[0] == "ok", jdk().version() < 24, "{output}");
    }
}

#[test]
fn the_frames_of_a_carrier_are_not_read_while_it_carries() {
    if !is_skipped_before(21) {
        let output = run("none", "carrying");
        let results = output.after("java.lang.VirtualThread.runContinuation: ");
        assert!(results[0].contains("is carrying a virtual thread"), "{output}");
    }
}

#[test]
fn a_watch_ends_with_its_capability() {
    run("gives_back", "plain").assert_line("calls: ok").assert_line("calls 1").assert_lacks("read of");
}
