//! What `live` counts, at each way in which a profile comes to be written.

use std::fs;
use std::path::Path;

use jvmti_tests::{Java, Scratch, jdk, platform};

use super::readers::Bytes;
use super::{MIB, alloc, assert_near, is_refused, period_after};

/// The leak is 2,048 samples. The young generation has room for all, so nothing is collected unasked.
fn leaks(tasks: &str, collector: &str, file: &Path, more: &str) -> Java {
    let java = Java::program("alloc/Leaks").options([collector, "-Xms400m", "-Xmx400m", "-Xmn300m"]);
    // The first buffer is not sampled.
    let java = java.options(["-XX:TLABSize=256k", "-XX:-ResizeTLAB"]);
    java.args(tasks.split(' ')).agent("jvmti_tools", alloc(file, &format!("live,interval=16k,{more}")))
}

const SERIAL: &str = "-XX:+UseSerialGC";

#[test]
fn the_stacks_of_dead_objects_leave_room_for_a_late_leak() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.folded");
    leaks("wander leak", SERIAL, &file, "").run().assert_lacks("[jvmti_tools]");
    let bytes = Bytes::read(&file);
    assert_near("the leak", bytes.of("Leaks.leak"), 32.0 * MIB);
    // Each piece of garbage has 64 KiB. The JVM may make the class's string constants under these frames, and those live.
    let wandered = bytes.of("Leaks.wander") + bytes.of("[truncated]");
    assert!(wandered < 65536.0, "{wandered} bytes");
}

#[test]
fn weak_keys_are_garbage_however_the_jvm_ends() {
    if is_refused() {
        return;
    }
    let concurrent =
        if jdk().version() < 17 || !platform().runs_zgc() { "-XX:+UseG1GC" } else { "-XX:+UseZGC" };
    for (tasks, collector) in
        [("leak cache", concurrent), ("leak cache exit", SERIAL), ("leak cache halt", concurrent)]
    {
        let dir = Scratch::new();
        let file = dir.path().join("a.folded");
        leaks(tasks, collector, &file, "").run().assert_lacks("[jvmti_tools]");
        assert_near(tasks, Bytes::read(&file).of("Leaks.leak"), 32.0 * MIB);
        assert!(!fs::read_to_string(file).unwrap().contains("Leaks.cache;byte[]"), "{tasks}");
    }
}

/// A walk takes about 20 bytes for each object in its queue.
#[test]
fn the_exit_collects_once_and_does_not_walk_the_heap() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.folded");
    let output = leaks("crowd exit", SERIAL, &file, "").option("-Xlog:gc,safepoint").run();
    assert_eq!(output.assert_lacks("HeapWalk").count("Pause Full (JvmtiEnv"), 1, "{output}");
    assert_near("the crowd", Bytes::read(&file).of("Leaks.crowd"), 80.0 * MIB);
}

#[test]
fn a_program_that_dies_of_a_leak_shows_it() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.folded");
    let java = Java::program("alloc/Leaks").options(["-XX:+UseG1GC", "-Xmx64m"]).arg("drown").exit_code(1);
    java.agent("jvmti_tools", alloc(&file, "live,interval=16k")).run().assert_contains("OutOfMemoryError");
    let bytes = Bytes::read(&file);
    assert!(bytes.of("Leaks.drown") > 45.0 * MIB && bytes.of("all") < 70.0 * MIB, "{bytes:?}");
}

#[test]
fn a_period_counts_what_survived_and_does_not_stop_a_large_heap() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("%n.folded");
    let java = leaks("serve", SERIAL, &file, "every=200ms").option("-Xlog:gc");
    let mut java = java.spawn();
    java.wait_for("ready");
    java.send("leak");
    java.wait_for("did leak");
    assert_near("in a small heap", period_after(dir.path()).of("Leaks.leak"), 32.0 * MIB);
    for task in ["crowd", "leak", "cache", "collect", "cache"] {
        java.send(task);
        java.wait_for(&format!("did {task}"));
    }
    let bytes = period_after(dir.path());
    assert_near("in a large heap", bytes.of("Leaks.leak"), 64.0 * MIB);
    assert!(bytes.of("Leaks.cache") < 8.0 * MIB, "{bytes:?}");
    let output = java.finish();
    let late = output.stdout.split_once("did collect").unwrap().1;
    assert_eq!(late.matches("Pause Full (JvmtiEnv").count(), 1, "only the exit collects: {output}");
}
