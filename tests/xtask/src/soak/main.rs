//! `cargo soak`: all tools and run-time subscriptions at once, under churn. `tests/README.md` has the method.

mod files;
mod memory;
mod run;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, thread};

use jvmti_tests::{Profile, build_agents, jdk};

use self::run::Run;

const USAGE: &str =
    "usage: cargo soak [--seconds N] [--jobs N] [--debug] [JAVA_HOME...], where N is at least 1";
const COLLECTORS: [&str; 3] = ["G1", "Serial", "Z"];
/// The control needs no longer than this to show its leak.
const CONTROL_SECONDS: u32 = 30;
/// The harness has one JDK for each process, so each run is a child of this program, with this first argument.
const CHILD: &str = "--one-run";

struct Settings {
    seconds: u32,
    jobs: usize,
    profile: Profile,
    homes: Vec<PathBuf>,
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    if let [child, collector, seconds, leaks, tools, agent] = &arguments[..]
        && child == CHILD
    {
        let length = Duration::from_secs(seconds.parse().expect("a number of seconds"));
        let (tools, agent) = (Path::new(tools), Path::new(agent));
        return Run { collector, length, leaks: leaks == "true", tools, agent }.report();
    }
    match Settings::read(arguments) {
        Ok(settings) => soak(&settings),
        Err(cause) => {
            eprintln!("{cause}\n{USAGE}");
            ExitCode::FAILURE
        }
    }
}

impl Settings {
    fn read(arguments: Vec<String>) -> Result<Self, String> {
        if !cfg!(all(target_os = "linux", target_env = "gnu")) {
            return Err("the soak needs Linux with glibc".to_owned());
        }
        let mut settings =
            Self { seconds: 600, jobs: usize::MAX, profile: Profile::Release, homes: Vec::new() };
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let mut number = || {
                let number = arguments.next().and_then(|text| text.parse::<u32>().ok());
                number.filter(|&number| number > 0).ok_or_else(|| format!("`{argument}` needs a number"))
            };
            match argument.as_str() {
                "--seconds" => settings.seconds = number()?,
                "--jobs" => settings.jobs = number()? as usize,
                "--debug" => settings.profile = Profile::Dev,
                option if option.starts_with('-') => return Err(format!("unknown option `{option}`")),
                home if Path::new(home).join("bin/javac").is_file() => settings.homes.push(home.into()),
                home => return Err(format!("`{home}` is not a JDK: it has no bin/javac")),
            }
        }
        if settings.homes.is_empty() {
            settings.homes.push(jdk().home().to_owned());
        }
        Ok(settings)
    }
}

fn soak(settings: &Settings) -> ExitCode {
    let libraries = build_agents(["jvmti_tools", "soak"], settings.profile);
    let child = |home: &Path, collector: &str, seconds: u32, leaks: bool| {
        let mut child = Command::new(env::current_exe().expect("the path of this executable"));
        child.env("JAVA_HOME", std::path::absolute(home).expect("a working directory"));
        child.args([CHILD, collector, &seconds.to_string(), &leaks.to_string()]).args(&libraries);
        (format!("{} with {collector}", home.display()), child)
    };
    let mut children = Vec::new();
    for home in &settings.homes {
        children.extend(COLLECTORS.map(|collector| child(home, collector, settings.seconds, false)));
    }
    children.push(child(&settings.homes[0], "Serial", settings.seconds.min(CONTROL_SECONDS), true));

    let workers = settings.jobs.min(children.len());
    let (waiting, rows) = (Mutex::new(children.into_iter().enumerate()), Mutex::new(Vec::new()));
    let next = || waiting.lock().expect("no panic").next();
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                while let Some((index, (name, child))) = next() {
                    let (has_passed, row) = finish(&name, child);
                    rows.lock().expect("no panic").push((index, has_passed, row));
                }
            });
        }
    });
    let mut rows = rows.into_inner().expect("no panic");
    rows.sort();
    print_table(rows.iter().map(|(_, _, row)| row.as_str()));
    if rows.iter().all(|&(_, has_passed, _)| has_passed) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Says whether the run passed, and gives its row. The cause of a failure is printed at once.
fn finish(name: &str, mut child: Command) -> (bool, String) {
    let done = child.output().expect("a started child");
    if !done.status.success() {
        eprintln!("=== {name} failed\n{}", String::from_utf8_lossy(&done.stderr));
    }
    (done.status.success(), String::from_utf8_lossy(&done.stdout).trim_end().to_owned())
}

/// Tabs separate the cells of a row.
fn print_table<'a>(rows: impl Iterator<Item = &'a str>) {
    let heading = run::heading();
    let mut table: Vec<Vec<&str>> = vec![heading.split('\t').collect()];
    table.extend(rows.map(|row| row.split('\t').collect()));
    let width = |column| table.iter().filter_map(|row| row.get(column).map(|cell: &&str| cell.len())).max();
    for row in &table {
        let cells = (0..table[0].len())
            .map(|column| format!("| {:1$} ", row.get(column).unwrap_or(&""), width(column).unwrap_or(0)));
        println!("{}|", cells.collect::<String>());
    }
    println!("From `tools` on, a cell is growth/limit after the warm-up.");
}
