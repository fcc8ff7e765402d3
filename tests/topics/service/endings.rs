//! JVMs that end without `VmDeath`, or of a full heap.

use jvmti_tests::{Java, c_agent, is_skipped_before, jdk, platform};

use super::{Folder, attach, calls, can_sample, depot, has, ready};

/// While such an exit runs the JVM's destructors, `-Xcheck:jni` may take its own signal handlers for another's.
fn abrupt(tasks: &str) -> Java {
    depot(tasks).option("-XX:+AllowUserSignalHandlers")
}

#[test]
fn a_process_that_exits_without_ending_its_jvm_leaves_everything() {
    let dir = Folder::new();
    let java = abrupt("work quit").option(format!("-Dlibrary={}", platform().path(c_agent("exit_on_load"))));
    let output =
        java.agent("jvmti_tools", dir.options("trace=@t.json,METHODS,alloc=@a.folded")).exit_code(5).run();
    output.assert_contains("  Depot.handle");
    assert_eq!(calls(&dir.file("t.json")), 4);
    assert!(!can_sample() || has(&dir.file("a.folded"), "Depot.handle"));
}

#[test]
fn a_program_that_dies_of_a_leak_leaves_a_profile_of_it() {
    if is_skipped_before(11) {
        return;
    }
    for (task, collector, live) in
        [("leak", "Serial", ",live"), ("hoard", "G1", ",live"), ("hoard", "G1", "")]
    {
        let dir = Folder::new();
        let java = abrupt(task).options(["-Xmx16m", &format!("-XX:+Use{collector}GC")]).exit_code(1);
        let output =
            java.agent("jvmti_tools", dir.options(&format!("alloc=@a.folded,interval=16384{live}"))).run();
        output.assert_contains("the heap is exhausted; the profile is in ");
        assert!(has(&dir.file("a.folded"), &format!("Depot.{task}")), "{output}");
        assert!(task == "hoard" || !has(&dir.file("a.exit.folded"), "Depot.leak"), "{output}");
    }
}

#[test]
fn a_jvm_that_exits_at_a_full_heap_leaves_a_profile_up_to_jdk_17() {
    if is_skipped_before(11) {
        return;
    }
    let dir = Folder::new();
    let java = abrupt("hoard").options(["-Xmx16m", "-XX:+ExitOnOutOfMemoryError"]).exit_code(3);
    java.agent("jvmti_tools", dir.options("alloc=@a.folded,interval=16384,live"))
        .run()
        .assert_lacks("could not finish");
    let profile = dir.file("a.folded");
    assert_eq!(profile.exists() && has(&profile, "Depot.hoard"), jdk().version() <= 17);
}

#[test]
fn a_later_dump_sets_the_profile_of_the_full_heap_aside() {
    if is_skipped_before(11) {
        return;
    }
    let dir = Folder::new();
    let java = depot("survive").options(["-Xmx16m", "-XX:+UseSerialGC"]);
    let java = ready(java.agent("jvmti_tools", dir.options("alloc=@a.folded,interval=16384,live")));
    assert!(attach(&java, "dump"));
    java.finish();
    assert_eq!(dir.names(), ["a.folded", "a.oom.folded"]);
    assert_eq!(["a.folded", "a.oom.folded"].map(|name| has(&dir.file(name), "Depot.leak")), [false, true]);
}
