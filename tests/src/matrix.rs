//! One JVM's run of the safety matrix.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::time::Duration;
use std::{fs, panic};

use crate::{Java, Output, Scratch};

/// A run of the agent `matrix` on the JDK under test.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// As in `-XX:+UseG1GC`.
    pub collector: String,
    /// Whether the JVM has `-Xcheck:jni`.
    pub checks_jni: bool,
    /// Decides the order of the cells and their arguments.
    pub seed: u64,
    /// The agent's other options: `cells`, `detach`, `exit`, `event`, `function` and `subject`.
    pub options: Vec<(String, String)>,
    /// After how long without a new cell the JVM counts as hung.
    pub time_limit: Duration,
}

/// The calls of one row, column or subject.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    /// All of them.
    pub calls: u64,
    /// Those that were not refused.
    pub answered: u64,
    /// Those that were not refused in a restricted event or a heap walk.
    pub answered_restricted: u64,
}

/// What a run has called.
#[derive(Debug)]
pub struct Tally {
    /// By function, as in `Jvmti::class_name`.
    pub rows: BTreeMap<String, Count>,
    /// By event.
    pub columns: BTreeMap<String, Count>,
    /// By subject.
    pub subjects: BTreeMap<String, Count>,
    /// How many different cells.
    pub cells: u64,
}

impl Matrix {
    /// Runs it. A failure is followed by the cells that were running, and the command that runs them again.
    pub fn run(&self, agent: &Path) -> Tally {
        let scratch = Scratch::new();
        let journal = scratch.path().join("journal");
        let java = self.java(agent, &journal);
        match panic::catch_unwind(|| Tally::read(self.attend(java, agent).assert_lacks("panicked"))) {
            Ok(tally) => tally,
            Err(_) => {
                let journal = fs::read_to_string(journal).unwrap_or_default();
                let mut lines: Vec<_> =
                    journal.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
                lines.sort_unstable();
                panic!("each column's latest cell:\n{}\nagain: {}", lines.join("\n"), self.command())
            }
        }
    }

    /// Attaches the agent once more, if the workload asks for that.
    fn attend(&self, java: Java, agent: &Path) -> Output {
        let mut running = java.spawn().renewing_time_limit_at("progress: ", self.time_limit);
        let is_wanted = running.wait_for("begun:").contains("Reattach");
        let attach = AssertUnwindSafe(|| !is_wanted || running.attach_path(agent, "", self.time_limit));
        // If the JVM has crashed, its own report says more.
        let attached = panic::catch_unwind(attach);
        let output = running.finish();
        assert!(attached.is_ok_and(|is_attached| is_attached), "the attach failed\n{output}");
        output
    }

    /// The arguments of `cargo matrix` for this run alone, without the JDK.
    pub fn arguments(&self) -> Vec<String> {
        let checks = if self.checks_jni { "on" } else { "off" };
        let own = [("gc", self.collector.as_str()), ("check-jni", checks), ("seed", &self.seed.to_string())];
        let all =
            own.into_iter().chain(self.options.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        all.flat_map(|(key, value)| [format!("--{key}"), value.to_owned()]).collect()
    }

    fn command(&self) -> String {
        format!("cargo matrix {} {}", self.arguments().join(" "), crate::jdk().home().display())
    }

    fn java(&self, agent: &Path, journal: &Path) -> Java {
        let others: String = self.options.iter().map(|(key, value)| format!(",{key}={value}")).collect();
        // With or without an agent, `exit` destroys the list that the JVM's periodic check of signal handlers reads.
        let exits = self.options.iter().any(|(key, _)| key == "exit");
        let java = Java::program("matrix/Matrix")
            .options(exits.then_some("-XX:+AllowUserSignalHandlers"))
            .option(format!("-XX:+Use{}GC", self.collector))
            .options(["-Xms64m", "-Xmx128m", "-XX:SoftRefLRUPolicyMSPerMB=0"])
            .options(["-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Victim::interpreted"])
            // Otherwise the attach could use up the signal that is meant for `DataDumpRequest`.
            .options(["-XX:+StartAttachListener", "-Dmatrix=writable"])
            .agent_path(agent, format!("journal={},seed={}{others}", journal.display(), self.seed))
            .jvm_leaks_local_refs()
            .time_limit(self.time_limit);
        if self.checks_jni { java } else { java.without_jni_checks() }
    }
}

impl Tally {
    /// How many calls were made.
    pub fn calls(&self) -> u64 {
        self.rows.values().map(|count| count.calls).sum()
    }

    fn read(output: &Output) -> Self {
        let entry = |line: &str| {
            let (name, numbers) = line.split_once(' ').expect("a name and three numbers");
            let mut numbers = numbers.split(' ').map(|number| number.parse().expect("a number"));
            let mut next = || numbers.next().expect("three numbers");
            (name.to_owned(), Count { calls: next(), answered: next(), answered_restricted: next() })
        };
        let [rows, columns, subjects] =
            ["row ", "column ", "subject "].map(|kind| output.after(kind).into_iter().map(entry).collect());
        Self { rows, columns, subjects, cells: output.number("cells") }
    }
}
