//! `cargo tool-cost [--module NAME] [--runs N] [--long FACTOR] [--case NAME]`: what the tools add to javac's CPU time and memory.
//!
//! javac compiles a generated tree, or that module of the JDK's own sources.
//! In each of `--runs` runs all cases start together, and each is compared with the mean of the two that have no tool.
//! Then they compile over and over, for `--long` times the CPU time; 0 leaves that out. All must give the same class files.

mod sources;
mod usage;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use jvmti_tests::{Java, Profile, Scratch, build_agent, c_agent, jdk};

use self::usage::{Usage, measure_together};

#[derive(Clone, Copy)]
enum Case {
    None,
    /// One of ours, and its file.
    Tool(&'static str, &'static str),
    /// `perfmap`, in a JVM that is told not to record more debug information for it.
    LeanMap,
    /// A C agent that gets the events of that tool, and does nothing with them.
    Floor(&'static str),
    Jfr,
}

const CASES: [(&str, Case); 9] = [
    ("none", Case::None),
    ("none", Case::None),
    ("alloc", Case::Tool("alloc", "out.pb.gz")),
    ("  floor", Case::Floor("alloc")),
    ("perfmap", Case::Tool("perfmap", MAP_FILE)),
    ("  floor", Case::Floor("perfmap")),
    ("  lean", Case::LeanMap),
    ("jfr", Case::Jfr),
    ("cpu", Case::Tool("cpu", "out.pb.gz")),
];
const MAP_FILE: &str = "out.map";
const JFR_FILE: &str = "out.jfr";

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
    /// The two without a tool come first.
    cases: Vec<(&'static str, Case)>,
    library: PathBuf,
    sources: PathBuf,
    /// What the first run compiled.
    classes: Option<BTreeMap<PathBuf, Vec<u8>>>,
}

fn main() -> ExitCode {
    let Some(Arguments { module, runs, factor, cases }) = arguments() else {
        eprintln!(
            "usage: cargo tool-cost [--module NAME] [--runs N] [--long FACTOR] [--case NAME], where N is at least 2"
        );
        return ExitCode::FAILURE;
    };
    if jdk().version() < 17 {
        eprintln!("JFR's allocation sampling needs JDK 17 or later. Set JAVA_HOME to one.");
        return ExitCode::FAILURE;
    }
    let dir = Scratch::new();
    let tree = match module {
        Some(module) => sources::of_module(dir.path(), &module),
        None => Ok(sources::generate(dir.path())),
    };
    let Ok((sources, lines)) = tree.inspect_err(|cause| eprintln!("{cause}")) else {
        return ExitCode::FAILURE;
    };
    // A copy, which another build cannot replace in the middle.
    let library = dir.path().join("libjvmti_tools.so");
    fs::copy(build_agent("jvmti_tools", Profile::Release), &library).expect("a copy of the library");
    let mut bench = Bench { cases, library, sources, classes: None };

    let rounds: Vec<_> = (0..runs)
        .map(|run| bench.run(run % bench.cases.len(), 0.0))
        .inspect(|round| {
            eprintln!("CPU s: {:.2?}", round.iter().map(|usage| usage.cpu_seconds).collect::<Vec<_>>())
        })
        .collect();
    let baseline = |round: &[Usage], figure: fn(&Usage) -> f64| figure(&round[0]).midpoint(figure(&round[1]));
    let long = (factor > 0)
        .then(|| bench.run(0, factor as f64 * mean(rounds.iter().map(|round| round[0].cpu_seconds))));
    println!("javac on {lines} lines, JDK {}, means of {runs} runs", jdk().version());
    println!(
        "{:8} {:>7} {:>7} {:>10} {:>9} {:>13}",
        "", "CPU s", "added", "std. error", "peak MiB", "in a long run"
    );
    for (case, (name, _)) in bench.cases.iter().enumerate() {
        let added = rounds.iter().map(|round| {
            100.0 * (round[case].cpu_seconds / baseline(round, |usage| usage.cpu_seconds) - 1.0)
        });
        let memory = |round: &Vec<Usage>| round[case].peak_mib - baseline(round, |usage| usage.peak_mib);
        println!(
            "{name:8} {:7.2} {:+6.1}% {:9.1}% {:+9.1} {:>13}",
            mean(rounds.iter().map(|round| round[case].cpu_seconds)),
            mean(added.clone()),
            standard_error(added),
            mean(rounds.iter().map(memory)),
            long.as_ref().map_or("-".to_owned(), |round| format!("{:+.1}", memory(round))),
        );
    }
    println!("Every run gave the same {} class files.", bench.classes.map_or(0, |classes| classes.len()));
    ExitCode::SUCCESS
}

struct Arguments {
    module: Option<String>,
    runs: usize,
    factor: usize,
    cases: Vec<(&'static str, Case)>,
}

fn arguments() -> Option<Arguments> {
    let (mut module, mut runs, mut factor, mut cases) = (None, 12, 10, CASES.to_vec());
    let mut arguments = env::args().skip(1);
    while let Some(name) = arguments.next() {
        let value = arguments.next()?;
        match name.as_str() {
            "--module" => module = Some(value),
            "--runs" => runs = value.parse().ok().filter(|&runs| runs > 1)?,
            "--long" => factor = value.parse().ok()?,
            "--case" => cases = vec![CASES[0], CASES[1], *CASES.iter().find(|case| case.0 == value)?],
            _ => return None,
        }
    }
    Some(Arguments { module, runs, factor, cases })
}

impl Bench {
    /// Runs every case, and starts that at `first` first.
    fn run(&mut self, first: usize, seconds: f64) -> Vec<Usage> {
        let cases = self.cases.clone();
        let dirs = Vec::from_iter(cases.iter().map(|_| Scratch::new()));
        let order = (0..cases.len()).map(|turn| (first + turn) % cases.len());
        let mut usages = measure_together(
            order.map(|case| (self.command(cases[case].1, dirs[case].path(), seconds), dirs[case].path())),
        );
        usages.rotate_right(first);
        cases.into_iter().zip(&dirs).for_each(|(case, dir)| self.check(case, dir.path()));
        usages
    }

    fn command(&self, case: Case, dir: &Path, seconds: f64) -> Command {
        // A heap that is all resident from the start keeps the collector's choices out of the memory figures.
        let java = Java::program("tool_cost/Compile")
            .without_jni_checks()
            .options(["-XX:+UseSerialGC", "-Xms768m", "-Xmx768m", "-XX:+AlwaysPreTouch"])
            .args([&seconds.to_string(), "-d", "classes", &format!("@{}", self.sources.display())]);
        let java = match case {
            Case::None => java,
            Case::Tool(tool, file) => java.agent_path(&self.library, format!("{tool}={file}")),
            Case::LeanMap => java
                .options(["-XX:+UnlockDiagnosticVMOptions", "-XX:-DebugNonSafepoints"])
                .agent_path(&self.library, format!("perfmap={MAP_FILE}")),
            Case::Floor(tool) => java.agent_path(c_agent("tool_floor"), tool),
            Case::Jfr => {
                fs::write(dir.join("alloc.jfc"), JFR_SETTINGS).expect("JFR's settings");
                java.option(format!("-XX:StartFlightRecording=settings=./alloc.jfc,filename={JFR_FILE}"))
            }
        };
        java.command()
    }

    fn check(&mut self, (name, case): (&str, Case), dir: &Path) {
        // A tool that did nothing would look cheap.
        let has_content = |file| fs::metadata(dir.join(file)).is_ok_and(|found| found.len() > 1000);
        let log = fs::read_to_string(dir.join("log")).expect("the JVM's output");
        let events = log.lines().find_map(|line| line.strip_prefix("events=")?.parse::<u64>().ok());
        let has_worked = match case {
            Case::None => true,
            Case::Tool(_, file) => has_content(file),
            Case::LeanMap => has_content(MAP_FILE),
            Case::Floor(_) => events > Some(100),
            Case::Jfr => has_content(JFR_FILE),
        };
        assert!(has_worked, "{name} did next to nothing in {}", dir.display());
        let classes = class_files(&dir.join("classes"));
        let expected = self.classes.get_or_insert_with(|| classes.clone());
        assert!(*expected == classes, "with {name}, javac wrote other class files in {}", dir.display());
    }
}

fn class_files(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = sources::files_under(dir).into_iter();
    let read = |file: &Path| fs::read(file).expect("a class file");
    files.map(|file| (file.strip_prefix(dir).expect("a file inside").to_owned(), read(&file))).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn standard_error(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let (centre, count) = (mean(values.clone()), values.len() as f64);
    (mean(values.map(|value| (value - centre).powi(2))) / (count - 1.0)).sqrt()
}
