//! Functions on classes, threads and objects that are unfinished, gone, or never meant to be seen.

use std::sync::LazyLock;

use jvmti_tests::{Java, Output, c_agent, is_skipped_before, jdk, platform};

static RUN: LazyLock<Output> = LazyLock::new(|| {
    Java::program("subjects/Subjects")
        .args(["classes", "threads", "fickle", "weak", "midway", "elsewhere", "parked"])
        .agent("subjects", "")
        .run()
});

fn run(case: &str, options: &[&str]) -> Output {
    let output =
        Java::program("subjects/Subjects").options(options).arg(case).agent("subjects", "least").run();
    output.assert_line(&format!("{case} gave done"));
    output
}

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
fn an_attached_thread_is_refused_only_where_the_jdk_would_crash() {
    let output = Java::program("subjects/Subjects").arg("attaching").agent("subjects", "").run();
    output.assert_line(&format!("usage of Attached Rust thread: {}", jdk().version() < 23));
    let is_refused = output.after("forced: ")[0].contains("cannot follow a thread that `with_jni` attached");
    assert_eq!(is_refused, (19..=21).contains(&jdk().version()), "{output}");
    for how in ["followed", "disguised"] {
        output.assert_line(&format!("{how}: {}", !(19..=21).contains(&jdk().version())));
    }
}

#[test]
fn a_monitors_usage_is_read_while_its_waiters_leave_and_end() {
    let run = |options| Java::program("subjects/Subjects").arg("usage").agent("subjects", options).run();
    run("").assert_line("usage gave done");
    run("least").assert_contains(if jdk().version() < 17 {
        "`monitor_usage` needs"
    } else {
        "usage gave done"
    });
}

#[test]
fn a_native_method_of_the_jdks_tools_is_not_called() {
    if !is_skipped_before(11) {
        let method = if platform().is_windows() { "closeProcess" } else { "write" };
        run("tool", &[]).assert_contains(&format!("VirtualMachineImpl.{method} is internal to the JDK"));
    }
}

#[test]
fn an_accessor_that_reflection_has_generated_is_not_changed() {
    let output = Java::program("subjects/Subjects").arg("accessor").agent("subjects", "").run();
    output.assert_line("accessor gave ffffffff-ffff-ffff-ffff-ffffffffffff");
    // Later JDKs use method handles.
    if jdk().version() < 22 {
        output.assert_contains("it is internal to the JDK");
    }
}

#[test]
fn a_cleared_weak_reference_is_refused() {
    RUN.assert_line("weak gave done");
    for what in ["global", "weak", "class name", "loader"] {
        RUN.assert_line(&format!(
            "{what}: Some(INVALID_OBJECT) the object is null, or was garbage collected"
        ));
    }
}

#[test]
fn a_weakly_referenced_class_outlasts_its_retransformation() {
    RUN.assert_line("midway: true").assert_line("let go: true");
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
fn a_call_on_a_thread_that_has_yet_to_stop_does_not_hold_up_a_pause() {
    let java = Java::program("subjects/Subjects").options(["-Xint", "-XX:+UseSerialGC", "-Xmn2m"]);
    let output = java.arg("stopping").agent("subjects", "pops,least").run();
    let retries = if jdk().version() < 17 { "50" } else { "VM option \"SuspendRetryCount\" does not exist" };
    output.assert_line(&format!("stopping gave {retries}"));
}

#[test]
fn a_detach_does_not_resume_a_thread_that_the_application_has_suspended() {
    let output = Java::program("subjects/Subjects").arg("detach").agent("subjects", "least").run();
    output.assert_line(if jdk().version() < 20 {
        "still suspended: true"
    } else {
        "detach gave no such thing"
    });
}

#[test]
fn a_virtual_thread_that_suspends_itself_is_not_lost_while_all_are_resumed() {
    if is_skipped_before(21) {
        return;
    }
    Java::program("subjects/Subjects")
        .arg("resuming")
        .agent("subjects", "")
        .run()
        .assert_line("resuming gave done")
        .assert_lacks("Exception");
}

#[test]
fn a_patched_constant_pool_is_refused() {
    let form = if jdk().version() < 11 { "LambdaForm$MH refused" } else { "LambdaForm$MH read" };
    run("pools", &[]).assert_line(form).assert_line("Subjects$$Lambda read");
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

#[test]
fn java_that_gives_way_in_a_mount_does_not_reenter_the_handler() {
    if is_skipped_before(21) {
        return;
    }
    run("remount", &[]).assert_line("mounted at depth 0").assert_lacks("mounted at depth 1");
}

#[test]
fn the_fields_that_a_check_reads_reach_no_handler() {
    let output = Java::program("subjects/Subjects").arg("watches").agent("subjects", "interpreted").run();
    let (before, after) = output.stdout.split_once("checked\n").unwrap_or_else(|| panic!("{output}"));
    assert!(!before.contains("read by") && after.contains("read by Subjects.run"), "{output}");
    let refusal = "refused: this crate reads `java.lang.Class.classRedefinedCount`";
    assert_eq!(before.contains(refusal), jdk().version() >= 24, "{output}");
}

#[test]
fn a_watched_field_is_not_read_under_a_frame_that_may_be_compiled() {
    let java =
        Java::program("subjects/Subjects").options(["-Xcomp", "-XX:CompileCommand=compileonly,Subjects::*"]);
    let output = java.arg("watched").agent("subjects", "watches").run();
    output.assert_contains("the field is watched").assert_line("other: 64").assert_line("cleared: true");
}

#[test]
fn a_field_of_the_jdk_is_watched_only_where_no_native_method_runs_compiled() {
    let java = Java::program("subjects/Subjects")
        .options(["-Xcomp", "-XX:CompileCommand=compileonly,java.io.FileOutputStream::*"])
        .arg("descriptor");
    let output = java.clone().agent("subjects", "watches").run();
    output.assert_contains("reads: `fd` is a field of the JDK").assert_line("ok");
    output.assert_contains("writes: `fd` is a field of the JDK");
    java.agent("subjects", "interpreted").run().assert_line("reads: ()").assert_line("ok");
}

#[test]
fn following_the_application_leaves_the_internal_fields_of_the_jdk_unwatched() {
    let java =
        Java::program("subjects/Subjects").options(["-Xcomp", "-XX:CompileCommand=compileonly,Subjects::*"]);
    let output = java.arg("follow").agent("subjects", "watches,follows").jvm_leaks_local_refs().run();
    output.assert_line("descriptor: 2").assert_line("Subjects.peek reads err");
    output.assert_line("java.util.BitSet.isEmpty reads wordsInUse");
}

fn watched(mode: &str, compiled: &str, steps: &[&str]) -> Output {
    Java::program("subjects/Watched")
        .options([mode, &format!("-XX:CompileCommand=compileonly,{compiled}::*")])
        .option(format!("-Dnatives={}", platform().path(c_agent("watched_natives"))))
        .args(steps)
        .agent("subjects", "watches,follows")
        .jvm_leaks_local_refs()
        .run()
}

#[test]
fn native_code_of_the_application_reads_a_watched_field_whether_it_is_loaded_first_or_last() {
    for mode in ["-Xbatch", "-Xcomp"] {
        for steps in [["warm", "watch", "read"], ["watch", "warm", "read"]] {
            let output = watched(mode, "Watched*", &steps);
            output
                .assert_line("watch value gave done")
                .assert_line("read 7")
                .assert_lacks("another thread's event");
        }
    }
}

#[test]
fn a_watch_begins_inside_a_native_method_that_is_hot() {
    let output = watched("-Xcomp", "Watched*", &["read", "watch inside", "follow inside"]);
    output.assert_line("watch value gave done").assert_line("follow JDK gave done");
    assert_eq!(output.stdout.matches("read 7").count(), 3, "{output}");
}

#[test]
fn the_fields_of_the_jdk_are_followed_while_its_native_code_runs() {
    watched("-Xcomp", "sun.nio.ch.*", &["block", "follow"])
        .assert_line("java.util.BitSet.isEmpty reads wordsInUse");
}

#[test]
fn native_code_that_was_registered_before_its_class_was_linked_reads_a_watched_field() {
    watched("-Xbatch", "Watched*", &["register", "watch", "registered"]).assert_line("registered read 70000");
}

#[test]
fn native_code_reads_a_field_whose_watch_comes_and_goes() {
    watched("-Xmixed", "Watched*", &["read", "readers", "toggle"]).assert_line("toggled");
}

#[test]
fn no_field_is_watched_in_a_jvm_that_compiles_native_methods() {
    let java = Java::program("subjects/Watched").agent_path(c_agent("watch_reserver"), "");
    let java = java.arg("watch").agent("subjects", "least");
    java.clone().run().assert_contains("HotSpot crashes if a compiled native method uses a watched field");
    java.option("-XX:+PreferInterpreterNativeStubs").run().assert_line("watch value gave done");
}

#[test]
fn an_event_under_a_compiled_frame_reads_no_watched_field() {
    if is_skipped_before(11) {
        return;
    }
    for case in ["message", "breakpoint", "changing"] {
        let output = Java::program("subjects/Watched")
            .options(["-Xcomp", "-XX:-TieredCompilation", "-XX:CompileCommand=compileonly,Watched::allocate"])
            .arg(case)
            .agent("subjects", "watches")
            .run();
        output.assert_line(&format!("{case} had events: true"));
        assert_eq!(case == "breakpoint", output.stdout.contains("at the breakpoint: 7"), "{output}");
    }
}

#[test]
fn nor_does_it_meet_a_watch_of_field_read_on_the_jdk() {
    if is_skipped_before(11) {
        return;
    }
    let output = Java::program("subjects/Watched")
        .options(["-Xcomp", "-XX:-TieredCompilation", "-XX:CompileCommand=compileonly,Watched::allocate"])
        .arg("following")
        .agent("subjects", "watches,follows")
        .jvm_leaks_local_refs()
        .run();
    output.assert_line("failure: true").assert_line("module: false").assert_line("paths: 1");
}

static RACES: LazyLock<Output> = LazyLock::new(|| {
    Java::program("subjects/Races").agent_path(c_agent("races"), "").agent("subjects", "").run()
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
fn a_thread_outlasts_a_call_that_an_attaching_agent_makes_in_its_load() {
    let mut java = Java::program("subjects/Races").arg("attach").agent_path(c_agent("races"), "").spawn();
    java.wait_for("ready");
    assert!(java.attach("subjects", "least"));
    java.finish().assert_line(&format!("frames during: alive {}", jdk().version() == 8));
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
fn java_does_not_run_while_jdk_8_waits_for_the_lock_of_its_collector() {
    let java = Java::program("subjects/Collecting").options(["-XX:+UseG1GC", "-Xmn8m", "-Xmx64m"]);
    let output = java.agent("subjects", "least,breaks").run();
    let (monitor, allocated) = match jdk().version() {
        8 => ("java.lang.ref.Reference$Lock", "JNI cannot be used in an event for the collector's lock"),
        _ => ("java.lang.Object", "()"),
    };
    output.assert_line(&format!("monitor: {monitor:?}")).assert_contains(&format!("allocated: {allocated}"));
    output.assert_contains(if jdk().version() == 8 { "breakpoint: JDK 8 cannot" } else { "breakpoint: ()" });
    output.assert_line("collected");
}

#[test]
fn a_thread_that_has_suspended_itself_does_not_keep_the_jvm_from_exiting() {
    RUN.assert_line("parked gave done");
}

#[test]
fn a_local_reference_of_another_thread_does_not_show_that_an_array_is_no_filler() {
    RUN.assert_line(&format!("own and other: [Some(1), Some({})]", u8::from(jdk().version() >= 19)));
}

#[test]
fn a_method_id_from_a_freed_table_is_not_handed_out_where_the_jvm_may_read_one() {
    let java = Java::program("subjects/Subjects").arg("ids").agent_path(c_agent("freed_ids"), "");
    java.agent("subjects", "").run().assert_line(&format!("real: {:?}", [jdk().version() < 23; 3]));
}

#[test]
fn nor_is_one_that_comes_with_an_event() {
    let java = Java::program("subjects/Subjects").arg("divide");
    let (java, first) = match jdk().version() {
        ..23 => (java.agent_path(c_agent("freed_ids"), ""), "[None, None]"),
        _ => (java, NAMED),
    };
    const NAMED: &str = r#"[Some("divide"), Some("divide")]"#;
    let output = java.agent("subjects", "follows").run();
    assert_eq!(output.after("thrown: "), [first, NAMED], "{output}");
}

#[test]
fn nor_is_one_of_compiled_code_or_of_a_native_method() {
    let java = Java::program("subjects/Subjects").arg("code ids").option("-Xbatch");
    let is_wild = jdk().version() < 23;
    let java = if is_wild { java.agent_path(c_agent("freed_ids"), "") } else { java };
    let output = java.agent("subjects", "").run();
    output.assert_line("compiled: true true").assert_line(&format!("bound: {}", !is_wild));
    assert_eq!(output.count("compiled: false false") > 0, is_wild, "{output}");
}

#[test]
fn a_thread_that_is_not_javas_makes_no_environment_while_the_first_breakpoint_is_set() {
    RACES.assert_line("set: ()");
    assert_eq!(RACES.after("cleared: "), ["false"; 2]);
}
