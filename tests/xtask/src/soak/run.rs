//! One JVM's soak.

use std::collections::BTreeMap;
use std::panic;
use std::path::Path;
use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use jvmti_tests::{Java, Running, Scratch, c_agent, jdk};

use crate::files::{self, Records};
use crate::memory::{self, Growth, Window, Windows};

/// Only there to end a hang.
const PATIENCE: Duration = Duration::from_secs(120);
const SHORTEST_BEAT: Duration = Duration::from_millis(200);
const LONGEST_BEAT: Duration = Duration::from_secs(2);
const ROUND_SECONDS: u64 = 10;
/// What these workers do at least in each round.
const LEAST_STEPS: [(&str, i64); 2] = [("calls", 10), ("loaders", 10)];
/// Some events are rare, so every count must rise only once in this many rounds.
const ROUNDS_PER_CHECK: u32 = 4;
/// G1 otherwise answers `System.gc` with a full pause, and its marking unloads no class whose loader is young.
const CONCURRENT_UNLOADING: &[&str] = &["-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"];

/// Whether each round restarts the tools, and the window that its sample is for. The parts are equally long.
const PARTS: [(bool, Option<Window>); 12] = [
    (false, None),
    (true, None),
    (true, Some(Window::StoppedEarly)),
    (true, Some(Window::StoppedEarly)),
    (false, None),
    (false, Some(Window::RunningEarly)),
    (false, Some(Window::RunningEarly)),
    (false, None),
    (false, Some(Window::RunningLate)),
    (false, Some(Window::RunningLate)),
    (true, Some(Window::StoppedLate)),
    (true, Some(Window::StoppedLate)),
];

/// The words of the form `key=N` in a line from the workload.
pub(crate) type Numbers = BTreeMap<String, i64>;

pub(crate) struct Run<'a> {
    pub(crate) collector: &'a str,
    pub(crate) length: Duration,
    /// This is the control, which passes if the check of memory fails.
    pub(crate) leaks: bool,
    pub(crate) tools: &'a Path,
    pub(crate) agent: &'a Path,
}

struct Outcome {
    elapsed: Duration,
    counts: Numbers,
    records: Records,
    growths: Vec<Growth>,
}

pub(crate) fn heading() -> String {
    let work = "seconds\tJava threads\tloaders\tsubscriptions\tspans\tstacks\tsymbols\tdumped";
    format!("JDK\tGC\tresult\t{work}\t{}", memory::heading())
}

impl Run<'_> {
    /// Prints a row of the table, and the cause of a failure on standard error.
    pub(crate) fn report(&self) -> ExitCode {
        print!("{}\t{}\t", jdk().version(), if self.collector == "Z" { "ZGC" } else { self.collector });
        if self.collector == "Z" && jdk().version() < 15 {
            println!("not in this JDK");
            return ExitCode::SUCCESS;
        }
        let Ok(outcome) = panic::catch_unwind(|| self.soak()) else {
            println!("FAILED");
            return ExitCode::FAILURE;
        };
        let faults: Vec<_> = outcome.growths.iter().filter_map(|growth| growth.fault(self.leaks)).collect();
        faults.iter().for_each(|fault| eprintln!("{fault}"));
        let result = match (faults.is_empty(), self.leaks) {
            (false, _) => "FAILED",
            (true, true) => "control: leak found",
            (true, false) => "passed",
        };
        println!("{result}\t{}", outcome.cells());
        if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn soak(&self) -> Outcome {
        let scratch = Scratch::new();
        let options = files::options(scratch.path());
        let java = self.java(&options);
        // On JDK 8 the checks go through all global references at each use of one, and the control leaks a million.
        let mut java = if self.leaks { java.without_jni_checks() } else { java }.spawn();
        java.wait_for("ready");
        let (pid, start) = (java.pid(), Instant::now());
        let (mut records, mut windows) = (Records::default(), Windows::default());
        let (mut checked, none) = (ask(&mut java, "beat", "beat "), Numbers::new());

        let rounds_in_part = (self.length.as_secs() / ROUND_SECONDS / PARTS.len() as u64).max(1) as usize;
        let rounds: Vec<_> = PARTS.iter().flat_map(|&part| [part].repeat(rounds_in_part)).collect();
        for (number, &(restarts, window)) in (1_u32..).zip(&rounds) {
            let end = start + self.length / rounds.len() as u32 * number;
            if number.is_multiple_of(ROUNDS_PER_CHECK) {
                checked = work(&mut java, &checked, end);
            } else {
                work(&mut java, &none, end);
            }
            ask(&mut java, if restarts { "attach stop" } else { "attach dump" }, "attached");
            if restarts {
                records += files::take(scratch.path(), pid);
            }
            // In the warm-up too, since sampling loads and compiles code of its own.
            let mut sample = ask(&mut java, "sample", "sample ");
            sample.extend(ask(&mut java, "beat", "beat "));
            windows.add(window, sample);
            if restarts {
                ask(&mut java, &format!("attach {options}"), "attached");
            }
        }
        let counts = work(&mut java, &none, Instant::now());
        let output = java.finish();
        records += files::take(scratch.path(), pid);
        if let Some(line) = output.stderr.lines().find(|line| !is_expected(line)) {
            panic!("an agent or the JVM complained: {line}\n{output}");
        }
        assert!(records.has_pauses(), "no trace has a pause of the collector");
        let tables = output.count("[jvmti_tools] calls of");
        assert_eq!(tables, rounds.len() + 1, "each dump, each stop and the exit print a table\n{output}");
        Outcome { elapsed: start.elapsed(), counts, records, growths: windows.growths() }
    }

    fn java(&self, tools_options: &str) -> Java {
        let counter = c_agent("soak_malloc");
        Java::program("soak/Soak")
            .options(["-Xms96m", "-Xmx96m", "-XX:+AlwaysPreTouch", "-XX:NativeMemoryTracking=summary"])
            .option(format!("-XX:+Use{}GC", self.collector))
            .options(if self.collector == "G1" { CONCURRENT_UNLOADING } else { &[] })
            .options((jdk().version() >= 21).then_some("-XX:+EnableDynamicAgentLoading"))
            // Under `nohup`, JDK 8's JNI checks would complain that SIGHUP is ignored.
            .options((jdk().version() == 8).then_some("-Xrs"))
            .options((jdk().version() > 8).then_some("--add-exports=jdk.attach/sun.tools.attach=ALL-UNNAMED"))
            // The listener then runs from the start, and an attach needs no signal.
            .options(["-XX:+StartAttachListener", "-Djdk.attach.allowAttachSelf=true"])
            .option(format!("-Djdk={}", jdk().version()))
            .option(format!("-Dtools={}", self.tools.display()))
            .env("LD_PRELOAD", &counter)
            .agent_path(&counter, "")
            .agent_path(self.tools, tools_options)
            .agent_path(self.agent, if self.leaks { "leak" } else { "" })
    }
}

/// Lets the JVM work until `end`, and further until it has done enough, so that a slow machine only takes longer.
///
/// Enough is what the tools need to have something to show, and that each count in `earlier` has risen.
fn work(java: &mut Running, earlier: &Numbers, end: Instant) -> Numbers {
    let limit = end.max(Instant::now()) + PATIENCE;
    let first = ask(java, "beat", "beat ");
    let mut goals: Vec<_> = earlier.iter().map(|(name, count)| (name.as_str(), count + 1)).collect();
    goals.extend(LEAST_STEPS.map(|(name, steps)| (name, first[name] + steps)));
    loop {
        sleep(end.saturating_duration_since(Instant::now()).clamp(SHORTEST_BEAT, LONGEST_BEAT));
        let (counts, now) = (ask(java, "beat", "beat "), Instant::now());
        goals.retain(|&(name, goal)| counts[name] < goal);
        if now >= end && goals.is_empty() {
            return counts;
        }
        if now >= limit {
            let stuck: Vec<_> = goals.iter().map(|(name, _)| name).collect();
            ask(java, "stacks", "shown");
            java.fail(&format!("a hang: these counts have stopped rising: {stuck:?}"));
        }
    }
}

fn ask(java: &mut Running, command: &str, answer: &str) -> Numbers {
    java.renew_time_limit(PATIENCE);
    java.send(command);
    let line = java.wait_for(answer);
    let pairs = line.split_whitespace().filter_map(|word| word.split_once('='));
    pairs.map(|(key, number)| (key.to_owned(), number.parse().expect("a number"))).collect()
}

/// The tracer's count and table, and what a subscription says if the exit comes while it is being made.
fn is_expected(line: &str) -> bool {
    let last = line.rsplit(' ').next().unwrap_or_default();
    line == "[jvmti_tools] calls of `Traced*`"
        || line.starts_with("[jvmti_tools] tracing `Traced*`: ")
        || line == "[soak] the pattern `Traced*` matched no method"
        || (line.split_whitespace().count() == 8 && (last == "method" || last.starts_with("Traced")))
}

impl Outcome {
    fn cells(&self) -> String {
        let Self { elapsed, counts, records, growths } = self;
        let batches = counts["platform_batches"] + counts.get("virtual_batches").unwrap_or(&0);
        let subscriptions = counts["subscriptions"] + counts["foreign_subscriptions"];
        let growths: Vec<_> = growths.iter().map(Growth::to_string).collect();
        let (seconds, threads, loaders) = (elapsed.as_secs(), 4 * batches, counts["loaders"]);
        format!("{seconds}\t{threads}\t{loaders}\t{subscriptions}\t{records}\t{}", growths.join("\t"))
    }
}
