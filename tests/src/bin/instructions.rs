//! `cargo instructions [AGENT=MODE]...`: what one MethodEntry event costs, the JVM's share included.
//!
//! Wall time varies by a quarter between runs, while valgrind's count repeats to within a few
//! instructions. The cost is the difference between a long and a short run, divided by the
//! difference in calls, so start-up cancels out.
//!
//! `AGENT` is `c` for `tests/c/baseline.c`, or an example of the workspace, which is built for
//! release. It has to print `events=N` at exit. Without arguments, [`CASES`] are measured.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, panic, thread};

use jvmti_tests::{Java, Profile, build_agent, c_agent, jdk, run_tool};

/// What every other case is compared with.
const BASELINE: &str = "c=count";

/// Each case, and the most instructions per event that it may cost above the baseline.
const CASES: &[(&str, Option<f64>)] = &[
    ("c=names", None), // One case a line.
    ("count=count", Some(15.0)),
    ("count=names", Some(200.0)),
    ("count=dynamic", Some(140.0)),
];

const SHORT_ROUNDS: u64 = 10;
const LONG_ROUNDS: u64 = 410;
const LEAVES_PER_ROUND: u64 = 1000;
const CALLS_PER_ROUND: u64 = LEAVES_PER_ROUND + 1;

fn main() -> ExitCode {
    if let Err(error) = Command::new("valgrind").arg("--version").output() {
        eprintln!(
            "cannot run valgrind, which counts the instructions: {error}. Install it and put it on PATH."
        );
        return ExitCode::FAILURE;
    }
    let mut cases: Vec<String> = env::args().skip(1).collect();
    if cases.is_empty() {
        cases.extend(CASES.iter().map(|&(case, _)| case.to_owned()));
    }

    println!("Instructions per MethodEntry event, JDK {}, {}", jdk().version(), env::consts::ARCH);
    let baseline = per_event(BASELINE);
    println!("{BASELINE:24} {baseline:6.0}");
    let mut verdict = ExitCode::SUCCESS;
    for case in &cases {
        let cost = per_event(case);
        let extra = (cost - baseline).round();
        let remark = match CASES.iter().find(|(known, _)| known == case).and_then(|&(_, limit)| limit) {
            Some(limit) if extra > limit => {
                verdict = ExitCode::FAILURE;
                format!("  OVER the limit of {limit:+}")
            }
            Some(limit) => format!("  limit {limit:+}"),
            None => String::new(),
        };
        println!("{case:24} {cost:6.0} {extra:+6.0}{remark}");
    }
    verdict
}

fn per_event(case: &str) -> f64 {
    let (agent, mode) = case.split_once('=').unwrap_or((case, ""));
    let library = library(agent);
    let (short, long) = thread::scope(|scope| {
        let short = scope.spawn(|| total(&library, mode, SHORT_ROUNDS));
        let long = total(&library, mode, LONG_ROUNDS);
        (short.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), long)
    });
    (long - short) / ((LONG_ROUNDS - SHORT_ROUNDS) * CALLS_PER_ROUND) as f64
}

fn library(agent: &str) -> PathBuf {
    if agent == "c" { c_agent("baseline") } else { build_agent(agent, Profile::Release) }
}

/// The instructions of one whole run.
fn total(library: &Path, mode: &str, rounds: u64) -> f64 {
    let java = Java::program("bench/Calls")
        .without_jni_checks()
        .options(["-Xint", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx64m"])
        .agent_path(library, mode)
        .args(["1", &rounds.to_string()])
        .command();
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--tool=cachegrind", "--cache-sim=no", "--trace-children=yes"]);
    let output = run_tool(valgrind.arg(java.get_program()).args(java.get_args()));

    // An agent that misses events would look fast. The mode `empty` counts nothing by design.
    let (counted, happened) = (output.number("events"), rounds * LEAVES_PER_ROUND);
    assert!(
        mode == "empty" || counted >= happened,
        "counted {counted} of at least {happened} events\n{output}"
    );

    let mut totals = output.stderr.lines().filter_map(|line| line.split_once("refs:"));
    let total = totals.next_back().and_then(|(_, total)| total.trim().replace(',', "").parse().ok());
    total.unwrap_or_else(|| panic!("valgrind printed no total\n{output}"))
}
