//! What watching one method costs, in wall time: it is about compiled code, which valgrind would distort.

use std::path::{Path, PathBuf};
use std::time::Instant;

use jvmti_tests::{Java, Output, Profile, build_agent, c_agent};

use crate::agents::built;

const RUNS: usize = 41;
const ROUNDS: u64 = 400_000;

pub(crate) fn run() {
    let (idle, count) = (c_agent("baseline"), built("count"));
    let tools = build_agent("jvmti_tools", Profile::Release);
    let trace = "trace=trace.json,methods=Calls.request,min=1ms";

    println!("\nWatching a method that is called {ROUNDS} times, medians of {RUNS} runs in turn");
    let cases =
        [("idle C agent", &idle, "idle"), ("count each entry", &count, "probe"), ("trace", &tools, trace)];
    compare(&cases, |library, options| {
        let output = start(Java::program("bench/Calls").args(["1", &ROUNDS.to_string()]), library, options);
        assert!(options != "probe" || output.number("events") == ROUNDS, "entries were missed\n{output}");
        assert!(!output.stderr.contains("matched no method"), "{output}");
        output.number("nanos") as f64 / 1e6
    });

    println!("\nA program that prints one line, from start to exit");
    compare(&[cases[0], ("nothing matches", &count, "probe")], |library, options| {
        let (java, begun) = (Java::program("hello/Hello"), Instant::now());
        start(java, library, options);
        begun.elapsed().as_secs_f64() * 1e3
    });
}

fn start(java: Java, library: &Path, options: &str) -> Output {
    java.without_jni_checks().agent_path(library, options).run()
}

/// Prints each case's milliseconds, and their ratio to those of the first in the same turn.
fn compare(cases: &[(&str, &PathBuf, &str)], millis: impl Fn(&Path, &str) -> f64) {
    let turn = |_| cases.iter().map(|(_, library, options)| millis(library, options)).collect();
    let turns: Vec<Vec<f64>> = (0..RUNS).map(turn).collect();
    for (case, (name, ..)) in cases.iter().enumerate() {
        let time = median(turns.iter().map(|turn| turn[case]).collect());
        println!(
            "{name:16} {time:6.1} ms {:6.3}",
            median(turns.iter().map(|turn| turn[case] / turn[0]).collect())
        );
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
