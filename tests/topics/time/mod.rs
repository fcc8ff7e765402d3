//! `cpu`, `wall` and `lock`. The program reads its own clocks, so no figure depends on how busy the machine is.

mod locks;

use std::fs;
use std::ops::Range;
use std::path::Path;

use jvmti_tests::{Java, Scratch, jdk, workspace_dir};

use crate::alloc::readers::Pprof;
use crate::dialogue::{perform, ready};

fn tasks(names: &str) -> Java {
    Java::program("time/Tasks").args(names.split_whitespace())
}

/// `@` stands for the folder.
fn within(dir: &Scratch, options: &str) -> String {
    options.replace('@', &format!("{}/", dir.path().display()))
}

struct Folded(String);

impl Folded {
    fn read(file: impl AsRef<Path>) -> Self {
        Self(fs::read_to_string(file).unwrap())
    }

    /// The nanoseconds of the lines that have all of `parts`.
    fn weight(&self, parts: &[&str]) -> f64 {
        let lines = self.0.lines().filter(|line| parts.iter().all(|part| line.contains(part)));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    #[track_caller]
    fn assert_share(&self, parts: &[&str], whole: u64, expected: Range<f64>) {
        let share = self.weight(parts) / whole as f64;
        assert!(expected.contains(&share), "{parts:?} has {share} of {whole}\n{}", self.0);
    }
}

#[test]
fn cpu_and_wall_time_go_to_their_stacks() {
    let dir = Scratch::new();
    let options = within(&dir, "cpu=@cpu.folded,wall=@wall.folded,interval=5ms");
    let output = tasks("burn nap").agent("jvmti_tools", options).run();
    output.assert_lacks("[jvmti_tools]");
    let [cpu, wall] = ["cpu.folded", "wall.folded"].map(|name| Folded::read(dir.path().join(name)));
    cpu.assert_share(&["Tasks.perform;Tasks.burn"], output.number("burn"), 0.8..1.15);
    cpu.assert_share(&["Tasks.nap"], output.number("nap"), 0.0..0.1);
    wall.assert_share(&["Tasks.nap;java.lang.Thread.sleep"], output.number("nap"), 0.6..1.4);
    assert!(cpu.0.lines().any(|line| line.starts_with(r"[C1\u0020Compiler")), "{}", cpu.0);
    assert!(wall.0.lines().any(|line| line.starts_with(r"[Signal\u0020Dispatcher] ")), "{}", wall.0);
    assert_eq!(cpu.weight(&["[worker]", "Tasks."]), 0.0);
}

#[test]
fn a_stop_has_the_last_samples_and_sessions_run_side_by_side() {
    let (dir, mut java) = (Scratch::new(), ready(tasks("")));
    for options in ["cpu=@cpu.folded,threads,lines", "cpu=@%n.folded,every=200ms,session=b"] {
        assert!(java.attach("jvmti_tools", &within(&dir, options)));
    }
    perform(&mut java, "burn");
    assert!(java.attach("jvmti_tools", "stop"));
    let burnt = java.finish().number("burn");
    let (cpu, files) = (dir.path().join("cpu.folded"), dir.path().read_dir().unwrap());
    Folded::read(&cpu).assert_share(&["[worker];java.lang.Thread.run:", ";Tasks.burn:"], burnt, 0.8..1.15);
    let periods = files.map(|file| file.unwrap().path()).filter(|path| *path != cpu);
    let periods = Vec::from_iter(periods.map(|path| Folded::read(path).0));
    assert!(periods.len() > 1);
    Folded(periods.concat()).assert_share(&["Tasks.burn"], burnt, 0.8..1.15);
}

#[test]
fn the_formats_have_units_of_time_and_the_interval_goes_by_its_own() {
    let has_alloc = jdk().version() >= 11;
    for (interval, nanos, bytes) in [("2ms", 2_000_000, 512 << 10), ("64k", 10_000_000, 64 << 10)] {
        let (dir, alloc) = (Scratch::new(), if has_alloc { "@alloc.pb.gz" } else { "off" });
        let options = format!("alloc={alloc},cpu=@cpu.pb.gz,wall=@wall.svg,interval={interval}");
        let java = tasks("nap").agent("jvmti_tools", within(&dir, &options));
        if !has_alloc && interval == "64k" {
            java.exit_code(1).run().assert_contains("expected a number and a unit");
            continue;
        }
        java.run();
        let cpu = Pprof::read(&dir.path().join("cpu.pb.gz"));
        assert_eq!(cpu.sample_types, ["samples/count", "cpu/nanoseconds"]);
        assert_eq!(cpu.period, nanos);
        assert!(!has_alloc || Pprof::read(&dir.path().join("alloc.pb.gz")).period == bytes);
        let svg = fs::read_to_string(dir.path().join("wall.svg")).unwrap();
        let nap = svg.split_once("<title>Tasks.nap (").unwrap().1.split_once("</title>").unwrap().0;
        assert!(nap.contains(" ms, ") && svg.contains(" s, sampled over "), "{nap}");
    }
}

#[test]
fn a_bad_interval_is_refused_with_its_cause() {
    let mistakes = [
        ("alloc=a.svg,cpu=c.svg,interval=1m", "`1m`: that is both a size and a duration"),
        ("alloc=a.svg,lock=l.svg,interval=often", "`often`: that is neither a size nor a duration"),
        ("alloc=a.svg,cpu=off,interval=5ms", "expected a size"),
        ("wall=w.svg,interval=512k", "expected a number and a unit"),
        ("cpu=c.svg,interval=1us", "`interval` must be from 100us to 1h for `cpu`"),
    ];
    let java = ready(tasks(""));
    assert!(mistakes.iter().all(|(options, _)| !java.attach("jvmti_tools", options)));
    let output = java.finish();
    mistakes.iter().for_each(|(_, cause)| _ = output.assert_contains(cause));
}

#[test]
fn a_profiler_of_ones_own_takes_thirty_lines() {
    let source = fs::read_to_string(workspace_dir().join("jvmti-tools/examples/profiler.rs")).unwrap();
    assert!(source.lines().count() <= 30);
    let dir = Scratch::new();
    let output = tasks("burn").agent("profiler", within(&dir, "file=@own.folded")).run();
    let own = Folded::read(dir.path().join("own.folded"));
    own.assert_share(&["Tasks.perform;Tasks.burn"], output.number("burn"), 0.8..1.15);
    assert!(own.weight(&["[no frames] "]) > 0.0, "{}", own.0);
    let refused = tasks("").agent("profiler", within(&dir, "file=@absent/own.svg")).exit_code(1).run();
    refused.assert_contains("cannot write");
}
