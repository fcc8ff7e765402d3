//! `lock`.

use jvmti_tests::{Java, Output, Scratch, is_skipped_before, platform};

use super::{Folded, perform, ready, tasks, within};
use crate::alloc::readers::Pprof;

/// Each waiter was seen to wait 300 ms before it was let go, and none can have waited longer than the whole task.
#[track_caller]
fn assert_each_lock(dir: &Scratch, output: &Output, thread: &str) -> Folded {
    let (locks, whole) = (Folded::read(dir.path().join("lock.folded")), output.number("contend"));
    for end in [
        ";Tasks.enter;Tasks$Till ",
        ";java.util.concurrent.locks.LockSupport.park;java.util.concurrent.locks.ReentrantLock ",
        ";java.util.concurrent.locks.ReentrantReadWriteLock ",
        ".acquireRead;java.util.concurrent.locks.StampedLock ",
        ";java.util.concurrent.Semaphore ",
    ] {
        locks.assert_share(&[thread, "Tasks.attempt", end], whole, 150e6 / whole as f64..1.0);
    }
    output.assert_lacks("[jvmti_tools]");
    locks
}

#[test]
fn each_kind_of_lock_has_its_wait_and_idling_has_none() {
    let dir = Scratch::new();
    let options = within(&dir, "lock=@lock.folded,threads,interval=0");
    let output = tasks("contend idle").agent("jvmti_tools", options).run();
    let locks = assert_each_lock(&dir, &output, "[waiter];");
    for idling in ["Tasks.idle", "ThreadPoolExecutor.getTask", "ArrayBlockingQueue.poll"] {
        assert_eq!(locks.weight(&[idling, "LockSupport"]), 0.0, "{}", locks.0);
    }
    assert_eq!(locks.weight(&["Object.wait"]) + locks.weight(&["JvmtiProbe"]), 0.0, "{}", locks.0);
}

#[test]
fn it_works_after_an_attach() {
    let (dir, mut java) = (Scratch::new(), ready(tasks("idle")));
    assert!(java.attach("jvmti_tools", &within(&dir, "lock=@lock.folded,threads")));
    perform(&mut java, "contend");
    assert!(java.attach("jvmti_tools", "stop"));
    assert_each_lock(&dir, &java.finish(), "[waiter];");
}

#[test]
fn a_virtual_thread_has_its_own_waits() {
    if is_skipped_before(21) {
        return;
    }
    // Before JDK 24, the one that waits for the monitor keeps its carrier.
    let (dir, java) = (Scratch::new(), tasks("virtual").option("-Djdk.virtualThreadScheduler.parallelism=4"));
    let output = java.agent("jvmti_tools", within(&dir, "lock=@lock.folded,threads")).run();
    assert_each_lock(&dir, &output, "[unnamed];");
}

#[test]
fn waits_below_the_interval_keep_their_total_and_their_number() {
    let dir = Scratch::new();
    let output = tasks("briefly").agent("jvmti_tools", within(&dir, "lock=@lock.pb.gz,interval=4ms")).run();
    let profile = Pprof::read(&dir.path().join("lock.pb.gz"));
    assert_eq!(profile.sample_types, ["contentions/count", "delay/nanoseconds"]);
    let waits = || profile.samples.iter().filter(|(stack, _)| stack[0] == "java.util.concurrent.Semaphore");
    // What the program measures also has the tool's handler, which is slow under Wine. There the timeouts are the least.
    let measured = output.number("briefly") as f64;
    let shortest = if platform().is_windows() { 2000e6 } else { measured };
    for (index, (least, most)) in [(2000.0, 2000.0), (shortest, measured)].into_iter().enumerate() {
        let total = waits().map(|(_, values)| values[index]).sum::<u64>() as f64;
        assert!((0.6 * least..1.3 * most).contains(&total), "{total}, of {least} to {most}");
    }
}

#[test]
fn a_program_without_locks_hears_nothing() {
    Java::program("Echo").agent("jvmti_tools", "lock=lock.svg").run().assert_lacks("[jvmti_tools]");
}
