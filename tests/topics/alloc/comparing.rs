//! What makes profiles of two runs comparable, and what splits one further.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jvmti_tests::{Java, Scratch};

use super::readers::{Bytes, Pprof};
use super::{MIB, alloc, assert_near, is_refused};

/// Its arrays are so much larger than the interval and the thread's buffer that each is sampled.
fn jobs(file: &Path, options: &str) -> Java {
    let java =
        Java::program("alloc/Jobs").options(["-XX:+UseSerialGC", "-XX:TLABSize=64k", "-XX:-ResizeTLAB"]);
    java.agent("jvmti_tools", alloc(file, options))
}

fn line_of(comment: &str) -> u64 {
    include_str!("java/Jobs.java").lines().position(|line| line.ends_with(comment)).unwrap() as u64 + 1
}

#[test]
fn lambdas_and_proxies_have_the_same_names_in_each_run() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let file = dir.path().join("a.Folded");
    let [plain, shifted] = [&[][..], &["shifted"]].map(|arguments| {
        jobs(&file, "interval=32k").args(arguments).run();
        let text = fs::read_to_string(&file).unwrap();
        let stacks = text.lines().filter_map(|line| line.split_once(";Jobs.fill;byte[] "));
        stacks.map(|(callers, _)| callers.to_owned()).collect::<BTreeSet<_>>()
    });
    assert_eq!((plain.len(), &plain), (1, &shifted));
    let callers = plain.first().unwrap();
    assert!(
        callers.contains(";Jobs$$Lambda.run;") && callers.contains(".$Proxy.run;Jobs$$Lambda.invoke;"),
        "{callers}"
    );
}

#[test]
fn lines_and_threads_split_the_stacks() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    for (name, first_thread) in [("a.folded", r"[job\u00201]"), ("a.SVG", "[job 1]")] {
        let file = dir.path().join(name);
        jobs(&file, "lines,threads,interval=0.03125 MiB").run();
        let bytes = Bytes::read(&file);
        assert_near(name, bytes.of(&format!("Jobs.fill:{}", line_of("// first"))), 8.0 * MIB);
        assert_near(name, bytes.of(&format!("Jobs.fill:{}", line_of("// second"))), 16.0 * MIB);
        assert_near(name, bytes.of(first_thread), 12.0 * MIB);
        assert_near(name, bytes.of(r"[job\u003b<2>]"), 12.0 * MIB);
    }
}

#[test]
fn pprof_has_files_lines_threads_and_times() {
    if is_refused() {
        return;
    }
    let dir = Scratch::new();
    let (file, before) = (dir.path().join("a.PB.GZ"), SystemTime::now());
    jobs(&file, "threads,interval=32KB").run();
    let pprof = Pprof::read(&file);
    assert_eq!(pprof.period, 32 << 10);
    for comment in ["// first", "// second"] {
        assert!(
            pprof.locations.contains(&("Jobs.fill".into(), "Jobs.java".into(), line_of(comment))),
            "{pprof:?}"
        );
    }
    let run = pprof.locations.iter().find(|(name, ..)| name == "java.lang.Thread.run");
    assert_eq!(run.unwrap().1, "java/lang/Thread.java");
    assert!(pprof.labels.contains("thread=job;<2>"), "{pprof:?}");
    let (start, duration) =
        (UNIX_EPOCH + Duration::from_nanos(pprof.time), Duration::from_nanos(pprof.duration));
    assert!(before < start && !duration.is_zero() && start + duration < SystemTime::now(), "{pprof:?}");
}
