//! What watching methods costs, in time: it is about compiled code, which valgrind would distort.

use std::path::{Path, PathBuf};
use std::time::Instant;

use jvmti_tests::{Java, Output, Profile, build_agent, c_agent};

use crate::agents::built;

const RUNS: usize = 41;
const ROUNDS: u64 = 400_000;
/// For the programs that take seconds.
const FEW_RUNS: usize = 9;
const ROWS: u64 = 40_000;
const H2: &str = "/usr/share/java/h2.jar";

pub(crate) fn run() {
    let (idle, count) = (c_agent("baseline"), built("count"));
    let tools = build_agent("jvmti_tools", Profile::Release);
    let trace = "trace=trace.json,methods=Calls.request,min=1ms";

    println!("\nWatching a method that is called {ROUNDS} times, medians of {RUNS} runs in turn");
    let cases =
        [("idle C agent", &idle, "idle"), ("count each entry", &count, "probe"), ("trace", &tools, trace)];
    compare(&cases, RUNS, "ms", |library, options| {
        let output = start(Java::program("bench/Calls").args(["1", &ROUNDS.to_string()]), library, options);
        assert!(options != "probe" || output.number("events") == ROUNDS, "entries were missed\n{output}");
        assert!(!output.stderr.contains("matched no method"), "{output}");
        output.number("nanos") as f64 / 1e6
    });

    println!("\nA program that prints one line, from start to exit");
    compare(&[cases[0], ("nothing matches", &count, "probe")], RUNS, "ms", |library, options| {
        let (java, begun) = (Java::program("hello/Hello"), Instant::now());
        start(java, library, options);
        begun.elapsed().as_secs_f64() * 1e3
    });

    println!("\nCPU time of a call below `min`, medians of {FEW_RUNS} runs in turn");
    let trace = "trace=trace.json,methods=Timed.work,min=1s";
    let timed = [("two clock reads", &idle, "idle"), ("trace", &tools, trace)];
    compare(&timed, FEW_RUNS, "ns", |library, options| {
        let java = Java::program("bench/Timed").arg(if options == trace { "work" } else { "clock" });
        let output = start(java, library, options);
        output.assert_lacks("matched no method").assert_lacks("not watched").number("picos") as f64 / 1e3
    });

    println!("\nCPU time of H2 inserting {ROWS} rows, with all of its methods selected");
    assert!(Path::new(H2).exists(), "{H2} is missing: install Debian's libh2-java");
    let trace = "trace=trace.json,methods=org.h2.*,min=1s";
    compare(&[cases[0], ("trace", &tools, trace)], FEW_RUNS, "ms", |library, options| {
        let output =
            start(Java::program("bench/Inserts").class_path(H2).arg(ROWS.to_string()), library, options);
        assert_eq!(output.number("checksum"), 1_990_007, "{output}");
        output.assert_lacks("matched no method").assert_lacks("not watched").number("cpu_nanos") as f64 / 1e6
    });
}

fn start(java: Java, library: &Path, options: &str) -> Output {
    java.without_jni_checks().agent_path(library, options).run()
}

/// Prints each case's time, and their ratio to those of the first in the same turn.
fn compare(cases: &[(&str, &PathBuf, &str)], runs: usize, unit: &str, measure: impl Fn(&Path, &str) -> f64) {
    let turn = |_| cases.iter().map(|(_, library, options)| measure(library, options)).collect();
    let turns: Vec<Vec<f64>> = (0..runs).map(turn).collect();
    for (case, (name, ..)) in cases.iter().enumerate() {
        let time = median(turns.iter().map(|turn| turn[case]).collect());
        println!(
            "{name:16} {time:7.1} {unit} {:6.3}",
            median(turns.iter().map(|turn| turn[case] / turn[0]).collect())
        );
    }
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
