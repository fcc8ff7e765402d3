//! `#[jvmti_event(replay)]`, against what Java itself lists.

use std::collections::HashSet;

use jvmti_tests::{Java, Output};

use super::{program, ready, work};

/// Without a compiler, the JVM starts no threads of its own accord.
fn quiet_host() -> Java {
    program("Host").options(["-verbose:class", "-Xint"])
}

/// The classes that `-verbose:class` lists before the program is done. A hidden one has no name to compare.
fn loaded_classes(output: &Output) -> Vec<&str> {
    let lines = output.stdout.lines().take_while(|line| *line != "done");
    let rests = lines.filter_map(|line| line.split_once("[Loaded ").or(line.split_once("[class,load] ")));
    let names = rests.filter_map(|(_, rest)| rest.split(' ').next());
    names.filter(|name| name.contains('.') && !name.contains('/')).collect()
}

#[track_caller]
fn assert_complete(output: &Output) {
    let (loaded, prepared) = (output.after("all loaded "), output.after("all prepared "));
    let started = output.after("all started ");
    let (classes, threads) = (loaded_classes(output), output.after("thread "));
    assert!(classes.len() > 300 && threads.len() > 3, "{output}");
    let missing: Vec<_> = classes.iter().filter(|class| !loaded.contains(class)).collect();
    assert!(missing.is_empty(), "missing classes {missing:?}\n{output}");
    let missing: Vec<_> = threads.iter().filter(|thread| !started.contains(thread)).collect();
    assert!(missing.is_empty(), "missing threads {missing:?}\n{output}");
    // The JVM itself repeats ClassLoad for each loader that asks for a class, so only the program's own count.
    let mut own: Vec<_> = loaded.iter().copied().filter(|class| class.starts_with("Host")).collect();
    own.sort_unstable();
    assert_eq!(own, ["Host", "Host$Worker"], "{output}");
    for names in [&prepared, &started] {
        let mut seen = HashSet::new();
        let twice: Vec<_> = names.iter().filter(|name| !seen.insert(**name)).collect();
        // The JVM starts this thread just before VMInit, so it may begin to run during the replay.
        assert!(twice.iter().all(|name| **name == "Signal Dispatcher"), "twice: {twice:?}\n{output}");
    }
    assert!(!loaded.iter().any(|class| class.contains('[')), "{output}");
    for line in [
        "all prepared java.lang.Object",
        "all prepared Host",
        "all prepared Host$Worker",
        "all started worker",
    ] {
        output.assert_line(line);
    }
    output.assert_line("new prepared Host$Worker").assert_line("new started worker").assert_lacks("[life]");
    let (before, after) = output.stderr.split_once("live\n").expect("VmLive");
    assert!(!before.lines().any(|line| line.starts_with("all ")), "{output}");
    assert!(
        !after.contains("new prepared java.lang.Object\n") && !after.contains("new started Finalizer"),
        "{output}"
    );
}

#[test]
fn start_up_is_replayed() {
    let mut host = ready(quiet_host().agent("life", "case=replay"));
    work(&mut host, "worker");
    assert_complete(&host.finish());
}

#[test]
fn what_came_before_an_attach_is_replayed() {
    let mut host = ready(quiet_host());
    assert!(host.attach("life", "case=replay"));
    work(&mut host, "worker");
    let output = host.finish();
    assert_complete(&output);
    output.assert_lacks("new prepared Host\n").assert_lacks("new started main");
}
