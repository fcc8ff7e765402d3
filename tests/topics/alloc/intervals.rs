//! The JVM's one interval and one generator, which all threads share.

use jvmti_tests::{Java, Scratch};

use super::readers::Bytes;
use super::{MIB, alloc, assert_near, is_refused, period_after, work};

/// Each share is 1,024 samples, and at worst 512 different gaps: together, a standard error of 5%.
#[test]
fn short_lived_threads_get_their_share_and_leave_others_theirs() {
    if is_refused() {
        return;
    }
    for at_a_time in ["1", "32"] {
        let dir = Scratch::new();
        let file = dir.path().join("a.folded");
        let java = Java::program("alloc/Tasks").option("-Xmx128m").arg(at_a_time);
        java.agent("jvmti_tools", alloc(&file, "interval=256k")).run().assert_lacks("[jvmti_tools]");
        for method in ["Tasks.fresh", "Tasks.pooled"] {
            let share = Bytes::read(&file).of(method) / (256.0 * MIB);
            assert!((0.78..1.22).contains(&share), "{method}, {at_a_time} at a time: {share}");
        }
    }
}

#[test]
fn each_period_has_its_own_allocations() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let options = alloc(&dir.path().join("%n.folded"), "interval=32k,every=200ms");
    let mut java = work("small serve").agent("jvmti_tools", options).spawn();
    java.wait_for("ready");
    assert_eq!(period_after(dir.path()).of("Work.small"), 0.0);
    java.send("small");
    java.finish();
    let files = dir.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    assert_near("all periods", files.map(|file| Bytes::read(&file).of("Work.small")).sum(), 256.0 * MIB);
}

/// Each waiting thread's first sample comes at the default interval. At the tool's, three would be one chance in a million.
#[test]
fn a_sample_counts_for_the_interval_that_it_was_drawn_at() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.folded");
    let mut java = work("hire serve").spawn();
    java.wait_for("ready");
    assert!(java.attach("jvmti_tools", &alloc(&file, "interval=2000m")));
    java.send("dismiss");
    java.finish().assert_line("did dismiss");
    let bytes = Bytes::read(&file);
    assert!(bytes.of("all") < 3.0 * 2000.0 * MIB, "{bytes:?}");
}
