//! What typed hooks cost, beside Byte Buddy's advice.

use jvmti_tests::{Java, Output, Scratch};

use crate::agents::{BYTE_BUDDY, built, byte_buddy_agent};
use crate::methods::median;

const RUNS: usize = 7;
const ROUNDS: u64 = 30;
const CALLS: u64 = 500_000;
/// Of `Hooked.lines`.
const LINES: u64 = 10;

/// Each as its key, what divides that, and its name.
const FIGURES: [(&str, f64, &str); 6] = [
    ("pair_picos", 1e3, "ns a call, with an int and an object"),
    ("text_picos", 1e3, "ns a call, with a String of 20 characters"),
    ("timed_picos", 1e3, "ns a call below `min`, with both kept"),
    ("lines_picos", 1e3 * LINES as f64, "ns a spent line"),
    ("start_nanos", 1e6, "ms of CPU until main"),
    ("start_kib", 1024.0, "MiB until main"),
];

pub(crate) fn run() {
    let (scratch, ours) = (Scratch::new(), built("typed"));
    let theirs = format!("-javaagent:{}", byte_buddy_agent("Typed", scratch.path()).display());
    // In its loop, a method's checks could be made once for all calls.
    let apart = ["pair", "text", "timed", "lines"]
        .map(|method| format!("-XX:CompileCommand=dontinline,Hooked::{method}"));
    let java =
        Java::program("bench/Hooked").without_jni_checks().option("-XX:CompileCommand=quiet").options(apart);
    let java = java.args([ROUNDS, CALLS].map(|number| number.to_string()));
    let turn = |_| {
        let turn = [
            java.clone(),
            java.clone().agent_path(&ours, ""),
            java.clone().class_path(BYTE_BUDDY).option(&theirs),
        ]
        .map(Java::run);
        let events = [&turn[1], &turn[2]].map(|output| output.number("events"));
        assert_eq!(events, [2 * ROUNDS * CALLS + LINES, 2 * ROUNDS * CALLS], "{}", turn[1]);
        turn[1].assert_lacks("matched no method").assert_lacks("not watched");
        turn
    };
    let turns: Vec<[Output; 3]> = (0..RUNS).map(turn).collect();
    println!("\nWhat typed hooks add, and Byte Buddy's advice: medians of {RUNS} runs in turn");
    for (key, scale, name) in FIGURES {
        let added = |case: usize| {
            median(
                turns
                    .iter()
                    .map(|turn| (turn[case].number(key) as f64 - turn[0].number(key) as f64) / scale)
                    .collect(),
            )
        };
        let theirs = if key == "lines_picos" { String::new() } else { format!("{:.1}", added(2)) };
        println!("{:7.1} {theirs:>7} {name}", added(1));
    }
}
