//! `cargo tool-cost [--runs N] [--long FACTOR]`: what the tools add to javac's CPU time and memory.
//!
//! The cases take turns, and each figure is the median of `--runs` runs. Then each case compiles over and over in
//! one JVM, for `--long` times as long; 0 leaves that out. Every run has to give the same class files.

mod sources;
mod usage;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use jvmti_tests::{Java, Profile, Scratch, build_agent, jdk};

use self::usage::{Usage, can_count_instructions, measure};

/// Each case, and the file that shows that it did its work.
const CASES: [(&str, Option<&str>); 4] =
    [("none", None), ("alloc", Some("out.pb.gz")), ("perfmap", Some("out.map")), ("jfr", Some("out.jfr"))];

/// Allocation samples alone, at the rate of JFR's default settings.
const JFR_SETTINGS: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0">
  <event name="jdk.ObjectAllocationSample">
    <setting name="enabled">true</setting>
    <setting name="throttle">150/s</setting>
    <setting name="stackTrace">true</setting>
  </event>
</configuration>
"#;

struct Bench {
    library: PathBuf,
    sources: PathBuf,
    counts_instructions: bool,
    /// What the first run compiled.
    classes: Option<BTreeMap<PathBuf, Vec<u8>>>,
}

fn main() -> ExitCode {
    let Some((runs, factor)) = arguments() else {
        eprintln!("usage: cargo tool-cost [--runs N] [--long FACTOR], where N is at least 1");
        return ExitCode::FAILURE;
    };
    if jdk().version() < 17 {
        eprintln!("JFR's allocation sampling needs JDK 17 or later. Set JAVA_HOME to one.");
        return ExitCode::FAILURE;
    }
    let dir = Scratch::new();
    let (sources, lines) = sources::generate(dir.path());
    let library = build_agent("jvmti_tools", Profile::Release);
    let counts_instructions = can_count_instructions(dir.path());
    let mut bench = Bench { library, sources, counts_instructions, classes: None };

    let mut usages = CASES.map(|_| Vec::new());
    for run in 0..runs {
        eprintln!("run {} of {runs}", run + 1);
        for case in (0..CASES.len()).map(|turn| (turn + run) % CASES.len()) {
            usages[case].push(bench.run(CASES[case], 0.0));
        }
    }
    println!("javac on {lines} lines, JDK {}, medians of {runs} runs", jdk().version());
    println!(
        "{:8} {:>7} {:>7} {:>13} {:>13} {:>9}",
        "", "CPU s", "added", "range", "instructions", "RSS MiB"
    );
    let median = |case: usize, figure: fn(&Usage) -> f64| median(usages[case].iter().map(figure).collect());
    let added = |case, figure| format!("{:+.1}%", 100.0 * (median(case, figure) / median(0, figure) - 1.0));
    for (case, (name, _)) in CASES.iter().enumerate() {
        let (cpu, peak) = (|usage: &Usage| usage.cpu_seconds, |usage: &Usage| usage.peak_mib);
        let times = || usages[case].iter().map(cpu);
        println!(
            "{name:8} {:7.2} {:>7} {:>13} {:>13} {:+9.1}",
            median(case, cpu),
            added(case, cpu),
            format!("{:.2}-{:.2}", times().fold(f64::MAX, f64::min), times().fold(0.0, f64::max)),
            if counts_instructions {
                added(case, |usage| usage.instructions.unwrap_or(f64::NAN))
            } else {
                "no counter".to_owned()
            },
            median(case, peak) - median(0, peak),
        );
    }

    if factor > 0 {
        let seconds = factor as f64 * median(0, |usage| usage.seconds);
        println!("Peak RSS in MiB, one run of {seconds:.0} s");
        let mut baseline = None;
        for case in CASES {
            let peak = bench.run(case, seconds).peak_mib;
            println!("{:8} {peak:7.1} {:+7.1}", case.0, peak - *baseline.get_or_insert(peak));
        }
    }
    println!("Every run gave the same {} class files.", bench.classes.map_or(0, |classes| classes.len()));
    ExitCode::SUCCESS
}

fn arguments() -> Option<(usize, usize)> {
    let (mut runs, mut factor) = (7, 10);
    let mut arguments = env::args().skip(1);
    while let Some(name) = arguments.next() {
        let value = arguments.next()?.parse().ok()?;
        match name.as_str() {
            "--runs" if value > 0 => runs = value,
            "--long" => factor = value,
            _ => return None,
        }
    }
    Some((runs, factor))
}

impl Bench {
    fn run(&mut self, (name, product): (&str, Option<&str>), seconds: f64) -> Usage {
        let scratch = Scratch::new();
        let dir = scratch.path();
        // A heap that is all resident from the start keeps the collector's choices out of the memory figures.
        let java = Java::program("tool_cost/Compile")
            .without_jni_checks()
            .options(["-XX:+UseSerialGC", "-Xms768m", "-Xmx768m", "-XX:+AlwaysPreTouch"])
            .args([&seconds.to_string(), "-d", "classes", &format!("@{}", self.sources.display())]);
        let java = match (name, product) {
            (_, None) => java,
            ("jfr", Some(file)) => {
                fs::write(dir.join("alloc.jfc"), JFR_SETTINGS).expect("JFR's settings");
                java.option(format!("-XX:StartFlightRecording=settings=./alloc.jfc,filename={file}"))
            }
            (tool, Some(file)) => java.agent_path(&self.library, format!("{tool}={file}")),
        };
        let usage = measure(&java.command(), dir, self.counts_instructions);

        // A tool that did nothing would look cheap.
        let has_content = |file| fs::metadata(dir.join(file)).is_ok_and(|found| found.len() > 1000);
        assert!(product.is_none_or(has_content), "{name} wrote next to nothing in {}", dir.display());
        let classes = class_files(&dir.join("classes"));
        let expected = self.classes.get_or_insert_with(|| classes.clone());
        assert!(*expected == classes, "with {name}, javac wrote other class files in {}", dir.display());
        usage
    }
}

fn class_files(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let list = |dir: &Path| fs::read_dir(dir).expect("a folder").map(|entry| entry.expect("an entry").path());
    let files = list(dir).flat_map(|package| list(&package));
    let read = |file: &Path| fs::read(file).expect("a class file");
    files.map(|file| (file.strip_prefix(dir).expect("a file inside").to_owned(), read(&file))).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
