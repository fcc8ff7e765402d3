//! `cargo sampling-cost [accuracy] [start] [busy] [memory]`: how right `cpu`, `wall` and `lock` are, and what they cost.
//!
//! Without an argument it measures all four.

mod score;
#[path = "../tool_cost/usage.rs"]
#[allow(dead_code, reason = "`tool-cost` reads more of it")]
mod usage;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fs, thread};

use jvmti_tests::{Java, Profile, Scratch, build_agent, jdk};

use self::score::{KINDS, score};
use self::usage::{Usage, measure_together};

type Measure = fn(&Path);

const PARTS: [(&str, Measure); 4] =
    [("accuracy", accuracy), ("start", start), ("busy", busy), ("memory", memory)];
const LIMIT: Duration = Duration::from_secs(180);

fn main() -> ExitCode {
    let wanted = Vec::from_iter(env::args().skip(1));
    if !wanted.iter().all(|name| PARTS.iter().any(|(own, _)| own == name)) {
        eprintln!("usage: cargo sampling-cost [accuracy] [start] [busy] [memory]");
        return ExitCode::FAILURE;
    }
    let library = build_agent("jvmti_tools", Profile::Release);
    println!("JDK {}", jdk().version());
    for (_, measure) in
        PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|own| own == name))
    {
        measure(&library);
    }
    ExitCode::SUCCESS
}

fn program(name: &str) -> Java {
    Java::program(&format!("tool_cost/{name}")).without_jni_checks().time_limit(LIMIT)
}

fn accuracy(library: &Path) {
    let dir = Scratch::new();
    let (truth, file) = (dir.path().join("truth"), |kind: &str| dir.path().join(format!("{kind}.folded")));
    let option = |kind: &str| format!("{kind}='{}'", file(kind).display());
    let report = |name: &str, kind: &str| {
        let (error, failed) = score(kind, &truth, &file(kind));
        println!("{name:20} error {error:4.1} points, failed {failed:.2}%");
    };
    program("Split").arg("10").arg(&truth).agent_path(library, KINDS.map(option).join(",")).run();
    KINDS.into_iter().for_each(|kind| report(kind, kind));

    let mut warm = program("Split").arg("10").arg(&truth).arg("6").spawn();
    warm.wait_for("warm");
    assert!(warm.attach_path(library, &option("cpu"), LIMIT), "the attach failed");
    warm.finish();
    report("cpu after an attach", "cpu");
}

/// The use of `Busy` without and with these options. The two run at the same time, in either order.
fn compare(library: &Path, options: &str, runs: usize, finish: impl Fn(Java) -> Java) -> Vec<[Usage; 2]> {
    let pair = |run: usize| {
        let dirs = [Scratch::new(), Scratch::new()];
        let mut commands = [program("Busy"), program("Busy").agent_path(library, options)]
            .map(|java| finish(java).command());
        commands.rotate_left(run % 2);
        let usages = measure_together(commands.into_iter().zip(dirs.iter().map(Scratch::path)));
        assert!(dirs[1 - run % 2].path().join("cpu.folded").exists(), "the tool did not run");
        [usages[run % 2], usages[1 - run % 2]]
    };
    (0..runs).map(pair).collect()
}

/// With its standard error.
fn mean(pairs: &[[Usage; 2]], figure: impl Fn(&[Usage; 2]) -> f64) -> String {
    let (values, count) = (Vec::from_iter(pairs.iter().map(figure)), pairs.len() as f64);
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    format!("{mean:.1} ± {:.1}", (variance / count).sqrt())
}

fn start(library: &Path) {
    let pairs = compare(library, "cpu=cpu.folded", 100, |java: Java| java.option("-version"));
    println!(
        "added to `java -version`: {} ms",
        mean(&pairs, |[none, ours]| 1e3 * (ours.cpu_seconds - none.cpu_seconds))
    );
}

fn busy(library: &Path) {
    let pairs = compare(library, "cpu=cpu.folded", 8, |java: Java| java.arg("5000"));
    println!(
        "added to a busy thread: {}%",
        mean(&pairs, |[none, ours]| 100.0 * (ours.cpu_seconds / none.cpu_seconds - 1.0))
    );
}

/// Within one JVM, since what the threads' stacks take differs by megabytes from one to the next.
fn memory(library: &Path) {
    let java = program("Busy").options(["-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch"]).args(["0", "90"]);
    let java = java.agent_path(library, "cpu=cpu.folded,wall=wall.folded").spawn();
    for (wait, seconds) in [(6, 6), (54, 60)] {
        thread::sleep(Duration::from_secs(wait));
        let status = fs::read_to_string(format!("/proc/{}/status", java.pid())).expect("a running JVM");
        let resident = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).expect("its memory");
        println!("`cpu` and `wall` on 2,000 threads, after {seconds} s: {}", resident.trim());
    }
}
