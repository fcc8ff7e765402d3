//! Calls in the midst of the JVM's own work: a wait, a collection, a deoptimization, the end of a thread.

use jvmti_tests::{Java, Output, is_skipped_before, jdk, platform};

fn run(case: &str, options: &[&str]) -> Output {
    let output = Java::program("midst/Midst").options(options).arg(case).agent("midst", "").run();
    output.assert_line("done").assert_lacks("handler `").assert_lacks("Exception in");
    output
}

#[test]
fn java_does_not_run_before_a_wait_is_over() {
    run("waited", &[])
        .assert_line("JNI: JNI cannot be used in MonitorWaited, where the wait is not over")
        .assert_line("monitor: \"java.lang.Object\"")
        .assert_contains(if jdk().version() == 8 { "collection: JDK 8 cannot" } else { "collection: ()" });
}

#[test]
fn no_exception_comes_once_a_synchronized_method_has_given_up_its_lock() {
    run("locked", &[])
        .assert_contains("locking: a `synchronized` method has given up its lock")
        .assert_contains("catching: a `synchronized` method has given up its lock")
        .assert_line("stop: the thread cannot be stopped: it is about to leave its frame");
}

#[test]
fn an_object_that_might_have_to_be_discarded_is_not_returned_from_under_a_lock() {
    assert!(run("block", &[]).after("forced: ")[0].ends_with("return it at a return instruction"));
}

#[test]
fn a_wait_on_a_raw_monitor_does_not_need_a_thread_that_was_suspended_as_it_notified() {
    Java::program("midst/Midst").arg("suspend").agent("midst", "suspends").run().assert_line("done");
}

#[test]
fn the_jvm_exits_after_a_thread_was_suspended_as_it_suspended_itself() {
    Java::program("midst/Midst").arg("twice").agent("midst", "suspends").run().assert_line("done");
}

#[test]
fn the_framework_does_not_fill_the_heap_while_the_jvm_starts() {
    Java::program("midst/Midst")
        .options(["-Xmx64m"])
        .arg("early")
        .agent("midst", "early")
        .run()
        .assert_line("done");
}

#[test]
fn a_thread_that_fails_to_attach_runs_no_java_and_gets_no_state() {
    run("attach", &["-Xmx16m", "-XX:+UseSerialGC"])
        .assert_contains("attached: the JVM refused to attach this thread")
        .assert_line("kept: 0")
        .assert_line("JNI: JNI cannot be used yet: this thread is attaching to the JVM");
}

#[test]
fn neither_the_filler_behind_a_humongous_object_nor_the_archives_roots_are_fetched() {
    if !is_skipped_before(11) {
        run("all", &["-XX:+UseG1GC", "-XX:G1HeapRegionSize=1m", "-Xmx64m"])
            .assert_line("fillers before and after: (1, 0)");
    }
}

#[test]
fn a_walk_does_not_start_at_an_object_that_is_gone() {
    assert_eq!(run("weak", &[]).count("was garbage collected"), 2);
}

#[test]
fn java_does_not_run_while_its_thread_deoptimizes() {
    // Earlier JDKs remove no allocation for an agent that can set breakpoints.
    if !is_skipped_before(17) {
        let output = run("deoptimize", &["-Xbatch", "-XX:CompileCommand=dontinline,Midst::rarely"]);
        assert_eq!(
            output.after("JNI: "),
            ["JNI cannot be used while the JVM deoptimizes", "used"],
            "{output}"
        );
    }
}

#[test]
fn no_stop_reaches_a_loop_through_a_class_that_its_compiler_has_loaded() {
    run("compile", &["-Xbatch", "-XX:-TieredCompilation"])
        .assert_line("stop: the thread cannot be stopped: it is in Midst$Stopping.loadClass");
}

#[test]
fn java_does_not_run_while_its_thread_links_a_class() {
    if !is_skipped_before(17) {
        let (output, refusal) = (run("link", &[]), "JNI cannot be used while the JVM may be linking a class");
        assert_eq!(output.after("JNI: "), [refusal, "used", "used"], "{output}");
    }
}

#[test]
fn a_refusal_of_java_does_not_hide_another_error_of_its_event() {
    if !is_skipped_before(17) {
        let output = Java::program("midst/Midst").arg("misjudge").agent("midst", "").run();
        output.assert_contains("failed: a thread in the agent's code can leave its frame only in");
    }
}

#[test]
fn java_does_not_run_as_a_wait_contends_for_its_monitor() {
    let expected = if jdk().version() < 16 { "()" } else { "JNI cannot be used while the JVM ends a wait" };
    let output = run("contend", &[]);
    assert_eq!(output.after("contended: "), [expected, "()"], "{output}");
}

#[test]
fn java_does_not_run_while_the_class_of_an_exception_is_linked() {
    if !is_skipped_before(17) {
        let output = run("index", &["-Xshare:off"]);
        // Later JDKs link it and its superclass as they start. The other arrays are the exception's trace.
        assert_eq!(
            output.count("may be linking a class"),
            if jdk().version() < 25 { 2 } else { 0 },
            "{output}"
        );
        output.assert_line("JNI: used");
    }
}

#[test]
fn java_does_not_get_a_clone_whose_header_will_be_reset() {
    if !is_skipped_before(11) {
        let options = ["-XX:-UseTLAB", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UseCompactObjectHeaders"];
        let is_reset = !(15..25).contains(&jdk().version());
        let expected =
            if is_reset { "JNI cannot be used while the JVM has yet to fill a clone" } else { "used" };
        assert_eq!(run("clone", &options).after("JNI: "), [expected]);
    }
}

#[test]
fn a_call_on_a_sampled_clone_waits_until_that_is_filled() {
    if !is_skipped_before(11) {
        run("share", &["-XX:-UseTLAB"]).assert_line("taken: 7");
    }
}

#[test]
fn the_frame_of_an_outer_event_does_not_explain_an_array() {
    if !is_skipped_before(11) {
        let program = Java::program("midst/Midst").option("-XX:-UseTLAB").arg("nest");
        let output = program.agent("midst", "catches").run();
        output
            .assert_line("again: JNI cannot be used while the JVM may be linking a class")
            .assert_line("linked: ()");
    }
}

#[test]
fn java_runs_while_compiled_code_copies_a_list() {
    if !is_skipped_before(11) {
        let output = run("copy", &["-XX:-UseTLAB", "-Xbatch", "-XX:-TieredCompilation"]);
        output.assert_line("JNI: used").assert_lacks("JNI cannot");
    }
}

#[test]
fn each_read_of_a_watched_field_of_this_is_reported() {
    assert_eq!(Java::program("midst/Midst").arg("watch").agent("midst", "watches").run().count("read"), 10);
}

#[test]
fn no_field_is_watched_at_which_a_write_through_null_would_abort() {
    let cause = "has the offset of a static field of another type";
    let output = Java::program("midst/Midst").arg("watch writes").agent("midst", "watches").run();
    assert_eq!((output.count(cause), output.count("watched: ()")), (1, 8), "{output}");
    let output = Java::program("midst/Midst").arg("follow writes").agent("midst", "follows").run();
    assert_eq!(output.count("not watched: Midst$Large."), 1, "{output}");
}

#[test]
fn java_runs_when_metaspace_has_no_room_for_a_class() {
    run("metaspace", &["-XX:MaxMetaspaceSize=16m", "-XX:+UseSerialGC"]).assert_line("exhausted: ()");
}

#[test]
fn no_handler_hears_of_what_a_walk_allocates_while_it_holds_up_other_threads() {
    if !is_skipped_before(17) {
        run("removed", &["-Xbatch", "-XX:CompileCommand=dontinline,Midst::pause"]);
    }
}

#[test]
fn the_jvm_can_look_for_deadlocks_after_the_owner_of_a_raw_monitor_has_ended() {
    run("owner", &[]);
}

#[test]
fn an_iteration_gives_no_first_tag_where_it_shows_objects_that_are_being_freed() {
    let version = jdk().version();
    let cms = (version < 14).then_some(("-XX:+UseConcMarkSweepGC", true));
    let others = [
        ("-XX:+UseSerialGC", false),
        ("-XX:+UseG1GC", version < 11),
        ("-XX:+UseG1GC -Xnoclassgc", version < 21),
    ];
    for (collector, is_refused) in others.into_iter().chain(cms) {
        let output = run("dead", &Vec::from_iter(collector.split(' ')));
        for walk in ["new: ", "old: ", "strings: "] {
            assert_eq!(output.after(walk)[0].ends_with("use `follow_references`"), is_refused, "{output}");
        }
        output.assert_line(if is_refused { "tagged: 0" } else { "tagged: 1" });
        output.assert_line("counted: ()").assert_line("tagged again: 1").assert_line("left: 0");
    }
}

#[test]
fn an_iteration_neither_adds_nor_removes_a_tag_while_zgc_reads_the_tags() {
    if is_skipped_before(11) {
        return;
    }
    let collector = if platform().runs_zgc() { "-XX:+UseZGC" } else { "-XX:+UseG1GC" };
    let output = run("dead", &["-XX:+UnlockExperimentalVMOptions", collector, "-Xmx128m"]);
    let is_refused = jdk().version() < 16 && platform().runs_zgc();
    assert_eq!(output.count("cannot add or remove a tag"), if is_refused { 3 } else { 0 }, "{output}");
    output.assert_line("tagged again: 1").assert_line(if is_refused { "left: 1" } else { "left: 0" });
}

#[test]
fn the_frames_of_a_thread_are_counted_while_it_ends() {
    run("count", &[]).assert_line("depth: (3003, 2000)");
}

#[test]
fn single_steps_come_on_while_a_thread_ends() {
    run("step", &[]);
    run("steps", &[]);
}

const IN_USE: &str = "this thread is in an event during which the JVM has a method of one of the classes";

#[test]
fn a_class_is_not_changed_while_one_of_its_methods_is_bound() {
    run("bind", &[]).assert_line(&format!("own: {IN_USE}")).assert_line("other: ()");
}

#[test]
fn a_class_that_is_selected_while_its_method_is_bound_is_woven_afterwards() {
    run("select", &[]).assert_line("woven");
}

#[test]
fn object_is_not_changed_while_an_array_class_is_made() {
    if !is_skipped_before(23) {
        run("array", &[]).assert_contains("JNI cannot be used while the JVM may be making an array class");
    }
}

#[test]
fn a_first_breakpoint_can_be_set_when_the_heap_is_full() {
    assert_eq!(run("full", &["-Xmx16m", "-XX:+UseSerialGC"]).after("set: "), ["()"]);
}

#[test]
fn a_thread_does_not_stop_itself_while_a_frame_unwinds() {
    let output = run("unwind", &[]);
    assert!(matches!(output.after("stop: ")[..], [one] if one.contains("cannot be stopped")), "{output}");
}
