//! What a process used, as Linux tells it.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::Duration;

/// `/proc` counts in these on every Linux that Java runs on.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    /// User and system time.
    pub(crate) cpu_seconds: f64,
    pub(crate) peak_mib: f64,
}

/// Runs the commands at the same time, each in its folder, so that all meet the same machine.
pub(crate) fn measure_together<'a>(commands: impl Iterator<Item = (Command, &'a Path)>) -> Vec<Usage> {
    let mut running: Vec<_> = commands.map(|(command, dir)| (spawn(command, dir), dir)).enumerate().collect();
    let mut usages = vec![Usage::default(); running.len()];
    while !running.is_empty() {
        thread::sleep(Duration::from_millis(10));
        running.retain_mut(|(index, (child, dir))| {
            let usage = &mut usages[*index];
            usage.peak_mib = peak_so_far(child).unwrap_or(usage.peak_mib);
            let cpu_before = children_cpu_seconds();
            let Some(status) = child.try_wait().expect("the JVM's state") else { return true };
            assert!(status.success(), "{status}: see {}", dir.join("log").display());
            usage.cpu_seconds = children_cpu_seconds() - cpu_before;
            false
        });
    }
    usages
}

fn spawn(mut command: Command, dir: &Path) -> Child {
    let log = File::create(dir.join("log")).expect("a log file");
    command.current_dir(dir).stdout(log.try_clone().expect("a second handle")).stderr(log);
    command.spawn().expect("a started JVM")
}

fn peak_so_far(child: &Child) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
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
