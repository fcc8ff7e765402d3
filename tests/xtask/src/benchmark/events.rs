//! What one MethodEntry event costs, in instructions.
//!
//! Wall time varies by a quarter between runs, while valgrind's count repeats to within a few
//! instructions. The cost is the difference between a long and a short run, divided by the
//! difference in calls, so start-up cancels out.

use std::path::Path;
use std::process::Command;
use std::{panic, thread};

use jvmti_tests::{Java, c_agent, run_tool};

use crate::agents::built;

/// Each mode of the `count` example, and the most that it may cost above C's `count`.
const LIMITS: [(&str, f64); 4] = [("count", 12.0), ("jni", 35.0), ("names", 150.0), ("dynamic", 150.0)];

/// By how much two counts of the same code differ.
const NOISE: f64 = 2.0;

const SHORT_ROUNDS: u64 = 10;
const LONG_ROUNDS: u64 = 410;
const LEAVES_PER_ROUND: u64 = 1000;
const CALLS_PER_ROUND: u64 = LEAVES_PER_ROUND + 1;

/// Says whether all of ours are within their limits.
pub(crate) fn run() -> bool {
    let c = c_agent("baseline");
    let baseline = per_event(&c, "count");
    println!("\nInstructions per MethodEntry event, above the {baseline:.0} of C's `count`");
    let show = |name: &str, library: &Path, mode: &str| {
        let extra = (per_event(library, mode) - baseline).round();
        println!("{name:16} {mode:8} {extra:+6.0}");
        extra
    };
    show("C", &c, "names");
    for (name, package) in [("jvmti-bindings", "on-bindings"), ("jvmti2", "on-jvmti2")] {
        let library = built(package);
        for mode in ["count", "names"] {
            show(name, &library, mode);
        }
    }
    let (ours, mut is_within_limits) = (built("count"), true);
    for (mode, limit) in LIMITS {
        if show("jvmti-agent", &ours, mode) > limit {
            println!("That is over the limit of {limit:+}.");
            is_within_limits = false;
        }
    }
    let [listed, derived] =
        ["listed", "derived"].map(|package| show(&format!("three, {package}"), &built(package), ""));
    if derived > listed + NOISE {
        println!("A derived listener costs more than its handlers.");
        is_within_limits = false;
    }
    is_within_limits
}

fn per_event(library: &Path, mode: &str) -> f64 {
    let (short, long) = thread::scope(|scope| {
        let short = scope.spawn(|| total(library, mode, SHORT_ROUNDS));
        let long = total(library, mode, LONG_ROUNDS);
        (short.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), long)
    });
    (long - short) / ((LONG_ROUNDS - SHORT_ROUNDS) * CALLS_PER_ROUND) as f64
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

    // An agent that misses events would look fast.
    let (counted, happened) = (output.number("events"), rounds * LEAVES_PER_ROUND);
    assert!(counted >= happened, "counted {counted} of at least {happened} events\n{output}");

    let mut totals = output.stderr.lines().filter_map(|line| line.split_once("refs:"));
    let total = totals.next_back().and_then(|(_, total)| total.trim().replace(',', "").parse().ok());
    total.unwrap_or_else(|| panic!("valgrind printed no total\n{output}"))
}
