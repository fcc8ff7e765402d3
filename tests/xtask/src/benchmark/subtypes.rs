//! What `java.sql.Statement+.execute*` adds to a run of H2, beside a Byte Buddy agent with the same matcher.

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use jvmti_tests::{Java, Output, Scratch, run_tool};

use crate::agents::{BYTE_BUDDY, built, byte_buddy_agent};

/// The JVM's options, and how many turns have them. The second compiler's work varies by more than this agent adds.
const MODES: [(&str, usize); 2] = [("-XX:TieredStopAtLevel=1", 32), ("-XX:+TieredCompilation", 240)];
/// How many of those turns have Byte Buddy.
const THEIR_TURNS: usize = 3;
const ROWS: u64 = 40_000;
pub(crate) const H2: &str = "/usr/share/java/h2.jar";

pub(crate) fn run() {
    assert!(Path::new(H2).exists(), "{H2} is missing: install Debian's libh2-java");
    let (scratch, ours) = (Scratch::new(), built("statements"));
    let theirs = format!("-javaagent:{}", byte_buddy_agent("Statements", scratch.path()).display());
    let cases: [(&str, &(dyn Fn(Java) -> Java + Sync)); 3] = [
        ("no agent", &|java| java),
        ("this framework", &|java| java.agent_path(&ours, "")),
        ("Byte Buddy", &|java| java.class_path(BYTE_BUDDY).option(&theirs)),
    ];
    println!(
        "\n`java.sql.Statement+.execute*` while H2 inserts {ROWS} rows. The cases of a turn share one core."
    );
    println!("What each adds to the run without an agent, as a mean with its standard error");
    for (mode, count) in MODES {
        // G1 sizes its heap by its timing, which moves the peak by more than an agent does.
        let java = Java::program("bench/Peak").class_path(H2).options(["-XX:+UseSerialGC", mode]);
        let java = java.without_jni_checks().arg(ROWS.to_string());
        let turn = |number, core| {
            let cases = &cases[..if number < THEIR_TURNS { 3 } else { 2 }];
            together(core, cases.iter().map(|(_, with_agent)| with_agent(java.clone())))
        };
        let turns = on_two_cores(count, &turn);
        for turn in &turns {
            let events: Vec<_> = turn[1..].iter().map(|output| output.number("events")).collect();
            assert!(
                events[0] > ROWS && events.iter().all(|&one| one == events[0]),
                "the agents count {events:?} calls"
            );
        }
        println!("{mode}");
        for (case, (name, _)) in cases.iter().enumerate() {
            let turns: Vec<_> = turns.iter().filter(|turn| case < turn.len()).collect();
            print!("{name:16} {:3} turns", turns.len());
            for (key, scale, unit) in [("cpu_nanos", 1e6, "ms of CPU"), ("peak_kib", 1024.0, "MiB")] {
                let figure = |output: &Output| output.number(key) as f64 / scale;
                let base = |turn: &[Output]| if case == 0 { 0.0 } else { figure(&turn[0]) };
                let (mean, error) =
                    mean(&Vec::from_iter(turns.iter().map(|turn| figure(&turn[case]) - base(turn))));
                print!(" {mean:8.1} ± {error:5.1} {unit}");
            }
            println!();
        }
    }
}

/// Each core gets every other turn.
fn on_two_cores(count: usize, turn: &(dyn Fn(usize, usize) -> Vec<Output> + Sync)) -> Vec<Vec<Output>> {
    let status = fs::read_to_string("/proc/self/status").expect("Linux");
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).expect("a list");
    let cores: Vec<usize> =
        allowed.trim().split([',', '-']).take(2).map(|it| it.parse().expect("a core")).collect();
    let share =
        |(first, &core)| Vec::from_iter((first..count).step_by(cores.len()).map(|number| turn(number, core)));
    thread::scope(|scope| {
        let threads = Vec::from_iter(cores.iter().enumerate().map(|core| scope.spawn(move || share(core))));
        threads.into_iter().flat_map(|thread| thread.join().expect("runs that succeed")).collect()
    })
}

/// They take turns on one core, and so meet the same noise. On two, their difference varies five times as much.
fn together(core: usize, runs: impl Iterator<Item = Java>) -> Vec<Output> {
    let core = &core.to_string();
    let run = |java: Java| {
        let java = java.option("-XX:ActiveProcessorCount=2").command();
        run_tool(Command::new("taskset").args(["-c", core]).arg(java.get_program()).args(java.get_args()))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = runs.map(|java| scope.spawn(move || run(java))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a run that succeeds")).collect()
    })
}

/// With its standard error.
fn mean(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0) / count).sqrt())
}
