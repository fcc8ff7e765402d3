//! `every`, `keep` and `for`.

use std::fs;

use jvmti_tests::eventually;

use super::commands::running_tools;
use super::{Folder, attach, calls, can_sample, depot, has, perform, ready};
use crate::alloc::readers::Bytes;
use crate::trace::file::Trace;

#[test]
fn each_period_has_its_own_whole_file_and_a_kill_loses_only_the_last() {
    let dir = Folder::new();
    fs::write(dir.file("t-7.json"), "an earlier run").unwrap();
    let options = dir.options("every=100ms,trace=@t-%n.json,METHODS,alloc=@a-%t.folded");
    let mut java = ready(depot("").agent("jvmti_tools", options));
    let files = |kind: &str| {
        let names = dir.names().into_iter().filter(|name| name.ends_with(kind) && name != "t-7.json");
        Vec::from_iter(names.map(|name| dir.file(&name)))
    };
    let counts =
        || [files(".json").len(), if can_sample() { files(".folded").len() } else { usize::MAX - 3 }];
    for _ in 0..2 {
        perform(&mut java, "work");
        let [traces, profiles] = counts();
        eventually("periods end", || {
            counts()[0] >= traces + 3 && (!can_sample() || counts()[1] >= profiles + 3)
        });
    }
    drop(java);

    assert_eq!(fs::read_to_string(dir.file("t-7.json")).unwrap(), "an earlier run");
    // The kill may have come while the last was being made.
    let traces = Vec::from_iter(
        (8..7 + counts()[0]).map(|number| Trace::read(&dir.file(&format!("t-{number}.json")))),
    );
    assert_eq!(traces.iter().flat_map(|trace| trace.tracks("main")).flatten().count(), 8);
    let with_work = files(".folded").iter().filter(|file| has(file, "Depot.handle")).count();
    assert!(!can_sample() || (2..=8).contains(&with_work), "{with_work} of {:?}", dir.names());
    assert!(!can_sample() || !has(files(".folded").last().unwrap(), "Depot.handle"));
}

#[test]
fn keep_leaves_the_last_files_and_for_stops() {
    let (dir, mut java) = (Folder::new(), ready(depot("")));
    assert!(attach(
        &java,
        &dir.options("for=1s,every=50ms,keep=2,watch=@w-%n.json,METHODS,alloc=@a-%n.folded")
    ));
    eventually("the tools stop", || running_tools(&java).is_empty());
    let names = dir.names();
    assert_eq!(names.len(), if can_sample() { 4 } else { 2 }, "{names:?}");
    perform(&mut java, "work");
    assert!(!attach(&java, "stop"));
    assert_eq!(dir.names(), names);

    assert!(attach(&java, &dir.options("every=50ms,trace=@t.json,METHODS,alloc=@a.folded")));
    perform(&mut java, "work");
    let profile = dir.file("a.folded");
    eventually("one file is rewritten", || {
        !can_sample() || profile.exists() && has(&profile, "Depot.handle")
    });
    java.finish();
    assert_eq!(calls(&dir.file("t.json")), 4);
}

#[test]
fn periods_that_cannot_be_written_are_in_the_next_file() {
    let (dir, mut java) = (Folder::new(), ready(depot("")));
    fs::create_dir(dir.file("out")).unwrap();
    assert!(attach(&java, &dir.options("every=50ms,trace=@out/t-%n.json,METHODS,alloc=@out/a-%n.folded")));
    fs::rename(dir.file("out"), dir.file("before")).unwrap();
    // The periods of another session show that time goes by.
    assert!(attach(&java, &dir.options("session=clock,every=50ms,watch=@clock-%n,METHODS")));
    for _ in 0..3 {
        let ticks = dir.names().len();
        eventually("periods end", || dir.names().len() >= ticks + 3);
        perform(&mut java, "work");
    }
    let ticks = dir.names().len();
    eventually("periods end", || dir.names().len() >= ticks + 3);
    fs::create_dir(dir.file("out")).unwrap();
    assert!(attach(&java, "stop"));
    java.finish().assert_contains("cannot write");

    let folders = ["before", "out"].into_iter().flat_map(|name| fs::read_dir(dir.file(name)).unwrap());
    let files = Vec::from_iter(folders.map(|entry| entry.unwrap().path()));
    let of_kind = |kind| files.iter().filter(move |file| file.extension().unwrap() == kind);
    assert_eq!(of_kind("json").map(|file| calls(file)).sum::<usize>(), 12, "{files:?}");
    let bytes: f64 = of_kind("folded").map(|file| Bytes::read(file).of("Depot.handle")).sum();
    // One of the 12 arrays in a few hundred runs has no sample, and JDK 11 misses more.
    assert!(!can_sample() || (9.0..13.5).contains(&(bytes / f64::from(4 << 20))), "{bytes} in {files:?}");
}
