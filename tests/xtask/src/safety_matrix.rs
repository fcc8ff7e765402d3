//! `cargo matrix`: the whole safety matrix, on each JDK and collector. `tests/README.md` has the method.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use jvmti_tests::{Matrix, Profile, build_agent, jdk};

const USAGE: &str = "usage: cargo matrix [--seed N] [--cells N] [--detach N] [--jobs N] [--seconds N] [--gc G1|Serial|Z] \
    [--check-jni on|off] [--exit attached|unattached] [--event NAME] [--function NAME] [--subject NAME] [JAVA_HOME...]";
/// The harness has one JDK for each process, so each run is a child, with the agent's library in this variable.
const CHILD: &str = "JVMTI_MATRIX_AGENT";

struct Settings {
    seed: u64,
    jobs: usize,
    seconds: u64,
    collectors: Vec<String>,
    checks: Vec<bool>,
    options: Vec<(String, String)>,
    homes: Vec<PathBuf>,
}

fn main() -> ExitCode {
    let has_passed = match (Settings::read(env::args().skip(1)), env::var_os(CHILD)) {
        (Ok(settings), Some(agent)) => run_one(&settings.runs()[0].1, Path::new(&agent)),
        (Ok(settings), None) => run_all(&settings),
        (Err(cause), _) => {
            eprintln!("{cause}\n{USAGE}");
            false
        }
    };
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Settings {
    fn read(mut arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut settings = Self {
            seed: 0,
            jobs: 2,
            seconds: 300,
            collectors: ["G1", "Serial", "Z"].map(String::from).into(),
            checks: vec![true, false],
            options: Vec::new(),
            homes: Vec::new(),
        };
        while let Some(argument) = arguments.next() {
            let Some(key) = argument.strip_prefix("--") else {
                if !Path::new(&argument).join("bin/javac").is_file() {
                    return Err(format!("`{argument}` is not a JDK: it has no bin/javac"));
                }
                settings.homes.push(argument.into());
                continue;
            };
            let value = arguments.next().ok_or_else(|| format!("`{argument}` needs a value"))?;
            match (key, value.as_str(), value.parse::<u32>()) {
                ("seed", _, Ok(seed)) => settings.seed = seed.into(),
                ("jobs", _, Ok(jobs @ 1..)) => settings.jobs = jobs as usize,
                ("seconds", _, Ok(seconds @ 1..)) => settings.seconds = seconds.into(),
                ("gc", "G1" | "Serial" | "Z", _) => settings.collectors = vec![value],
                ("check-jni", "on" | "off", _) => settings.checks = vec![value == "on"],
                ("cells" | "detach", _, Ok(1..))
                | ("exit", "attached" | "unattached", _)
                | ("event" | "function" | "subject", ..) => {
                    settings.options.push((key.to_owned(), value));
                }
                _ => return Err(format!("cannot use `{argument} {value}`")),
            }
        }
        if settings.homes.is_empty() {
            settings.homes.push(jdk().home().to_owned());
        }
        Ok(settings)
    }

    /// The seeds count up, and skip one after each collector, so that odd ones come with and without the checks.
    fn runs(&self) -> Vec<(&Path, Matrix)> {
        let (mut runs, mut seed) = (Vec::new(), self.seed);
        for home in &self.homes {
            for collector in &self.collectors {
                for &checks_jni in &self.checks {
                    let (collector, options) = (collector.clone(), self.options.clone());
                    let time_limit = Duration::from_secs(self.seconds);
                    runs.push((home.as_path(), Matrix { collector, checks_jni, seed, options, time_limit }));
                    seed += 1;
                }
                seed += 1;
            }
        }
        runs
    }
}

/// Prints one line, and the cause of a failure on standard error.
fn run_one(matrix: &Matrix, agent: &Path) -> bool {
    let checks = if matrix.checks_jni { "-Xcheck:jni" } else { "" };
    print!("JDK {:<2} {:<6} {checks:<11} seed {:<3} ", jdk().version(), matrix.collector, matrix.seed);
    if matrix.collector == "Z" && jdk().version() < 15 {
        println!("skipped: this JDK has no supported ZGC");
        return true;
    }
    let start = Instant::now();
    let tally = panic::catch_unwind(|| matrix.run(agent));
    match &tally {
        Ok(tally) => {
            println!("{:>3} s  cells={} calls={}", start.elapsed().as_secs(), tally.cells, tally.calls())
        }
        Err(_) => println!("FAILED"),
    }
    tally.is_ok()
}

fn run_all(settings: &Settings) -> bool {
    let (agent, start) = (build_agent("matrix", Profile::Dev), Instant::now());
    let (waiting, ended) = (Mutex::new(settings.runs().into_iter()), Mutex::new(Vec::new()));
    let next = || waiting.lock().expect("no panic").next();
    thread::scope(|scope| {
        for _ in 0..settings.jobs {
            scope.spawn(|| {
                while let Some((home, matrix)) = next() {
                    let calls = run_child(home, &matrix, &agent);
                    ended.lock().expect("no panic").push(calls);
                }
            });
        }
    });
    let ended = ended.into_inner().expect("no panic");
    let (calls, failed) =
        (ended.iter().flatten().sum::<u64>(), ended.iter().filter(|run| run.is_none()).count());
    println!("{calls} calls in {} s; failed runs: {failed}", start.elapsed().as_secs());
    failed == 0
}

/// The calls that it made, unless it failed.
fn run_child(home: &Path, matrix: &Matrix, agent: &Path) -> Option<u64> {
    let mut child = Command::new(env::current_exe().expect("the path of this executable"));
    child.env("JAVA_HOME", std::path::absolute(home).expect("a working directory")).env(CHILD, agent);
    child.args(matrix.arguments()).args(["--seconds", &matrix.time_limit.as_secs().to_string()]);
    let done = child.output().expect("a started child");
    let line = String::from_utf8_lossy(&done.stdout);
    eprint!("{}", String::from_utf8_lossy(&done.stderr));
    print!("{line}");
    let calls =
        line.trim_end().rsplit_once("calls=").map_or(0, |(_, calls)| calls.parse().expect("a number"));
    done.status.success().then_some(calls)
}
