//! Safe code that would crash the JVM if nothing stood in its way.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, c_agent, jdk};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("hazards/Hazards")
        .args(["classes", "threads", "fickle", "observer", "shifting", "ending", "service", "stopped"])
        .agent("hazards", "")
        .run()
});

#[test]
fn a_primitive_array_unprepared_or_null_class_is_survived() {
    RUN.assert_line("classes gave done");
}

#[test]
fn a_thread_that_is_not_alive_is_refused() {
    RUN.assert_line("threads gave done");
}

#[test]
fn each_thread_of_a_list_is_asked_for_once() {
    RUN.assert_line("asked [1, 1, 1]");
}

#[test]
fn an_observer_that_panics_is_switched_off_alone() {
    RUN.assert_line("observer gave 2");
    assert_eq!(RUN.count("observer `hazards::Panicking` is switched off: it panicked"), 1, "{}", *RUN);
    assert_eq!(RUN.count("heard"), 2, "{}", *RUN);
}

#[test]
fn no_breakpoint_is_set_in_a_class_that_another_thread_is_redefining() {
    RUN.assert_line("same class: Err(Error(\"another thread is redefining the method's class\"))");
    for allowed in ["other class", "same thread", "afterwards"] {
        RUN.assert_line(&format!("{allowed}: Ok(())"));
    }
    RUN.assert_line("shifting gave 1");
}

#[test]
fn a_stop_in_a_handler_is_not_left_pending() {
    RUN.assert_line("stopped gave the agent's").assert_line("ending gave TERMINATED");
    RUN.assert_lacks("handler `");
}

#[test]
fn no_stop_is_sent_into_the_code_of_the_jvm() {
    RUN.assert_line("starting: Err(Error(\"no thread can be stopped until `VmInit` is over\"))");
    RUN.assert_contains("service: Err(Error(\"JNI cannot be used during this event");
}

static RACES: LazyLock<Output> = LazyLock::new(|| {
    Java::program("hazards/Races").agent_path(c_agent("races"), "").agent("hazards", "").run()
});

#[test]
fn a_local_keeps_its_type_when_its_class_is_redefined_in_the_middle_of_a_read() {
    RACES.assert_line("redefined: Ok(())").assert_line("local: Ok(Long(1234567890123))");
}

#[test]
fn a_weakly_referenced_class_outlasts_a_walk_of_its_objects_and_no_longer() {
    for walk in ["instances", "heap", "references"] {
        RACES.assert_line(&format!("{walk} during: loaded true")).assert_line(&format!("{walk}: Ok(())"));
        RACES.assert_line(&format!("{walk} after: loaded false"));
    }
}

#[test]
fn a_thread_outlasts_a_call_on_it_where_the_jvm_does_not_see_to_that() {
    if jdk().version() == 8 {
        RACES.assert_line("frames during: alive true").assert_line("frames: Ok(())");
    } else {
        RACES.assert_line("frames during: alive false").assert_contains("frames: Err(Some(");
    }
}

#[test]
fn an_attached_thread_is_refused_only_where_the_jdk_would_crash() {
    let output = Java::program("hazards/Hazards").arg("attaching").agent("hazards", "").run();
    output.assert_line(&format!("usage of Attached Rust thread: {}", jdk().version() < 23));
    output.assert_line(&format!("followed: {}", !(19..=21).contains(&jdk().version())));
}

#[test]
fn no_version_of_a_method_runs_the_quickened_instruction_of_another() {
    let output = Java::program("hazards/Hazards").arg("quickened").agent("hazards", "").run();
    output
        .assert_line("quickened gave 42")
        .assert_line("field before: Ok(())")
        .assert_line("store after: Ok(())");
    output.assert_contains("field after: Err(Some(");
}

#[test]
fn the_class_path_is_not_changed_while_a_class_of_the_jdk_loads() {
    let output = Java::program("hazards/Hazards").arg("loading").agent("hazards", "").run();
    output
        .assert_line("java.util.zip.Adler32 is too early: true")
        .assert_line("Hazards$Late is too early: false");
}
