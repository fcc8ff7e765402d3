//! Stopping and interrupting threads.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, is_skipped_before, jdk};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("stops/Stops").args(["interrupt", "ending", "service", "stopped"]).agent("stops", "").run()
});

#[test]
fn a_stop_in_a_handler_is_not_left_pending() {
    RUN.assert_line("stopped gave the agent's").assert_line("ending gave TERMINATED");
    RUN.assert_lacks("handler `");
}

const LATE: &str = "the thread cannot be stopped: it may run on into the JDK's internals before it throws";

#[test]
fn a_thread_does_not_stop_itself_in_an_event_that_cannot_throw() {
    RUN.assert_line(&format!("its own: {LATE}"));
}

#[test]
fn no_stop_is_sent_into_the_code_of_the_jvm() {
    RUN.assert_line("starting: Err(Error(\"no thread can be stopped until `VmInit` is over\"))");
    RUN.assert_contains("service: Err(Error(\"JNI cannot be used during this event");
}

#[test]
fn a_stop_waits_until_a_contended_monitor_is_entered_and_spares_the_threads_of_the_jvm() {
    Java::program("stops/Stops")
        .option("-Xbatch")
        .arg("contention")
        .agent("stops", "")
        .run()
        .assert_line("contention gave done")
        .assert_line("waited: \"java.lang.Object\"")
        .assert_line("the worker got java.lang.RuntimeException")
        .assert_contains("stop Finalizer: the thread cannot be stopped");
}

#[test]
fn a_thread_that_runs_gets_its_stop_where_it_was_checked() {
    let cases = ["cleaning", "catching", "gathering", "crosswise", "sleeping"];
    let output = Java::program("stops/Stops").args(cases).agent("stops", "").run();
    output
        .assert_line("cleaning gave 100")
        .assert_line("catching gave 30")
        .assert_line("gathering gave 30")
        .assert_line("crosswise gave 2");
    output.assert_line("stop sleeper: ()").assert_line("can suspend: false");
}

#[test]
fn a_thread_in_compiled_code_does_not_run_on_before_it_throws() {
    let cases = ["block", "method", "spin", "idle", "match", "before"];
    let output = Java::program("stops/Moving").option("-Xbatch").args(cases).agent("stops", "").run();
    for case in cases {
        output.assert_line(&format!("{case} got java.lang.RuntimeException and ran on 0"));
    }
    output.assert_line("no steps are left").assert_lacks("handler `");
}

#[test]
fn a_thread_that_is_blocked_inside_with_jni_throws_after_it() {
    let output = Java::program("stops/Moving").arg("nested").agent("stops", "").run();
    output.assert_line("nested got java.lang.RuntimeException and ran on 1").assert_lacks("handler `");
}

#[test]
fn no_handler_is_entered_from_an_instruction_that_cannot_throw() {
    let reason = "it is inside a `try` or `synchronized` block, at an instruction that cannot throw";
    // Where a loop has no safepoint, no pause could come.
    let java = Java::program("stops/Moving").option("-Xint").args(["entered", "counting"]);
    let output = java.agent("stops", "").jvm_leaks_local_refs().run();
    output.assert_line(&format!("thrown: cannot throw java/lang/RuntimeException: {reason}"));
    output.assert_line("entered gave 2");
    output.assert_line(&format!("stop counting: the thread cannot be stopped: {reason}"));
}

#[test]
fn a_thread_is_not_stopped_in_a_native_method_that_may_call_java() {
    let output = Java::program("stops/Moving").arg("native").agent("stops", "").run();
    output.assert_line(&format!("stop native: {LATE}")).assert_line("no steps are left");
}

#[test]
fn a_stop_does_not_wait_for_a_monitor_that_has_no_event() {
    Java::program("stops/Moving")
        .arg("initializing")
        .agent("stops", "")
        .run()
        .assert_line("no steps are left");
}

#[test]
fn without_single_steps_only_a_thread_at_rest_is_stopped() {
    let output = Java::program("stops/Moving").args(["block", "spin", "idle"]).agent("stops", "late").run();
    for case in ["block", "spin"] {
        output.assert_contains(&format!("stop {case}: {LATE}, and it cannot be single-stepped: "));
        output.assert_line(&format!("{case} went on"));
    }
    output.assert_line("idle got java.lang.RuntimeException and ran on 0");
}

#[test]
fn a_thread_is_not_resumed_between_the_checks_and_its_stop() {
    Java::program("stops/Stops").arg("sampled").agent("stops", "").run().assert_line("sampled gave 100");
}

#[test]
fn a_suspended_thread_is_not_stopped_where_it_would_throw_late() {
    let java = Java::program("stops/Stops").options(["-Xcomp", "-XX:CompileCommand=compileonly,Stops::spin"]);
    let output = java.option("-XX:TieredStopAtLevel=1").arg("held").agent("stops", "").run();
    let refusal = if jdk().version() >= 21 { "the thread cannot be stopped: it is virtual" } else { LATE };
    output
        .assert_line(&format!("held platform: {LATE}"))
        .assert_contains(&format!("held virtual: {refusal}"));
}

#[test]
fn a_thread_without_frames_is_not_stopped() {
    let output = Java::program("stops/Stops").arg("starting").agent("stops", "").run();
    output.assert_line("at its start: the thread cannot be stopped: it runs none of the application's code");
    output.assert_line("starting gave 1");
}

#[test]
fn beside_a_debugger_a_thread_is_stopped_only_in_java_code() {
    let debugger = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    // The checks complain of the debugger.
    let run = |program, case| {
        Java::program(program).without_jni_checks().option(debugger).arg(case).agent("stops", "").run()
    };
    run("stops/Moving", "spin").assert_contains(match jdk().version() {
        8 => "a thread is suspended while its single steps come on, and ",
        _ => "spin got java.lang.RuntimeException and ran on 0",
    });
    let output = run("stops/Stops", "sleeping");
    output.assert_contains("stop sleeper: a thread that waits is suspended to be stopped, and ");
    output.assert_line("forced: ()").assert_line("sleeping gave done");
}

#[test]
fn a_thread_is_not_stopped_between_freeing_memory_and_forgetting_it() {
    let output = Java::program("stops/Stops").arg("freeing").agent("stops", "").jvm_leaks_local_refs().run();
    let refusal = output.after("freed: the thread cannot be stopped: it is in ")[0];
    assert!(refusal.ends_with("Unsafe.freeMemory"), "{output}");
    output.assert_line("freeing gave done");
}

#[test]
fn interrupting_a_virtual_thread_does_not_reenter_the_handler() {
    if is_skipped_before(21) {
        return;
    }
    RUN.assert_line("interrupt gave 1").assert_lacks("handler `");
}

#[test]
fn a_stop_in_class_load_does_not_have_the_jvm_free_a_class_that_it_has_listed() {
    let output = Java::program("stops/Stops").arg("loading").agent("stops", "").run();
    output
        .assert_line("while loading: the agent's")
        .assert_line("late is whole: true")
        .assert_line("loading gave done");
}

#[test]
fn no_stop_is_sent_between_the_handler_that_forces_a_return_and_the_end_of_the_frame() {
    let output = Java::program("stops/Stops").arg("forced").agent("stops", "").jvm_leaks_local_refs().run();
    output.assert_line("from outside: the thread cannot be stopped: it is about to leave its frame");
    output.assert_line("forced gave 0");
}

#[test]
fn a_stop_in_a_hook_is_set_aside_while_arguments_are_read() {
    let output = Java::program("stops/Stops").arg("hooks").agent("stops", "").run();
    for is_pending in [true, false] {
        output
            .assert_line(&format!("entered: {is_pending} Some(\"a\")"))
            .assert_line(&format!("exited: {is_pending} Some(\"d\") Some(\"e\")"))
            .assert_line(&format!("hooked {is_pending} got the agent's"));
    }
}

#[test]
fn an_exception_that_a_handler_has_thrown_is_set_aside_for_its_later_calls() {
    let output = Java::program("stops/Stops").arg("thrown").agent("stops", "").run();
    output.assert_line("thrown gave the agent's").assert_lacks("handler `");
}

#[test]
fn a_virtual_thread_is_not_stopped_where_it_changes_carrier_for_a_monitor() {
    if is_skipped_before(24) {
        return;
    }
    let harmless = ["MethodEntry"];
    let fatal = [
        "MonitorContendedEnter",
        "MonitorContendedEntered",
        "VirtualThreadMount",
        "MonitorWait",
        "MonitorWaited",
    ];
    let steps = |events: &[&str]| -> Vec<_> {
        events.iter().flat_map(|event| ["own", "other"].map(|sender| format!("{sender} {event}"))).collect()
    };
    let output = Java::program("stops/Remounted")
        .options(["-Xbatch", "-XX:TieredStopAtLevel=1"])
        .args(steps(&fatal))
        .args(steps(&harmless))
        .agent("stops", "")
        .run();
    for (events, outcome) in [(&harmless[..], "got the agent's"), (&fatal, "went on")] {
        for step in steps(events) {
            let places: &[_] = if step.contains("Wait") { &["wait"] } else { &["method", "block"] };
            places.iter().for_each(|place| _ = output.assert_line(&format!("{step}, {place}: {outcome}")));
        }
    }
    assert_eq!(output.after("sent: the thread cannot be stopped: it is virtual").len(), 16, "{output}");
}
