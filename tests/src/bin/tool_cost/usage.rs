//! What a process used, as Linux tells it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// `/proc` counts in these on every Linux that Java runs on.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Usage {
    pub(crate) seconds: f64,
    /// User and system time.
    pub(crate) cpu_seconds: f64,
    pub(crate) peak_mib: f64,
    pub(crate) instructions: Option<f64>,
}

/// Runs `command` in `dir`, where it leaves files of its own.
pub(crate) fn measure(command: &Command, dir: &Path, counts_instructions: bool) -> Usage {
    let counts = dir.join("counts");
    let mut runner = if counts_instructions { perf_stat(&counts) } else { Command::new("env") };
    // The shell tells the process id, which `exec` keeps.
    runner.args(["sh", "-c", r#"echo $$ > pid; exec "$@""#, "sh"]);
    runner.arg(command.get_program()).args(command.get_args()).current_dir(dir);
    for (name, _) in command.get_envs().filter(|(_, value)| value.is_none()) {
        runner.env_remove(name);
    }
    let log = File::create(dir.join("log")).expect("a log file");
    runner.stdout(log.try_clone().expect("a second handle")).stderr(log);

    let (cpu_before, start) = (children_cpu_seconds(), Instant::now());
    let mut child = runner.spawn().expect("a started JVM");
    let mut peak_mib = 0.0;
    let status = loop {
        peak_mib = peak_so_far(dir).unwrap_or(peak_mib);
        match child.try_wait().expect("the JVM's state") {
            Some(status) => break status,
            None => thread::sleep(Duration::from_millis(5)),
        }
    };
    assert!(status.success(), "{status}: see {}", dir.join("log").display());
    Usage {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: children_cpu_seconds() - cpu_before,
        peak_mib,
        instructions: instructions(&counts),
    }
}

/// Most virtual machines have no counters.
pub(crate) fn can_count_instructions(dir: &Path) -> bool {
    let counts = dir.join("counts");
    perf_stat(&counts).arg("true").stderr(Stdio::null()).status().is_ok() && instructions(&counts).is_some()
}

fn perf_stat(counts: &Path) -> Command {
    let mut perf = Command::new("perf");
    perf.args(["stat", "-x,", "-e", "instructions", "-o"]).arg(counts).arg("--");
    perf
}

/// A processor with two kinds of core has a line for each.
fn instructions(counts: &Path) -> Option<f64> {
    let text = fs::read_to_string(counts).ok()?;
    let lines = text.lines().filter(|line| line.contains("instructions"));
    lines.filter_map(|line| line.split(',').next()?.parse::<f64>().ok()).reduce(|sum, count| sum + count)
}

fn peak_so_far(dir: &Path) -> Option<f64> {
    let pid: u32 = fs::read_to_string(dir.join("pid")).ok()?.trim().parse().ok()?;
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<f64>().ok()? / 1024.0)
}

/// The sum of `cutime` and `cstime`, which grow when a child has been waited for.
fn children_cpu_seconds() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").expect("Linux's /proc");
    let (_, fields) = stat.rsplit_once(") ").expect("a name in parentheses");
    let ticks =
        fields.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().expect("a number of ticks"));
    ticks.sum::<f64>() / TICKS_PER_SECOND
}
