//! The CPU time of the threads that run no Java: the collector's, the compilers', and those of native libraries.
//!
//! They have no stack to show, so they get no signal. Their clocks are read.

use std::collections::HashMap;
use std::time::{Duration, Instant};
use std::{fs, mem};

use super::roster::{Roster, bare_sample};
use super::signal::{Tid, cpu_time};
use crate::events::sampled::Sample;

/// How often the list of threads is read.
const LISTING: Duration = Duration::from_millis(500);

pub(super) struct OtherThreads {
    /// With the reading of each one's clock up to which its time is in samples.
    threads: HashMap<Tid, u64>,
    listed: Instant,
}

fn list() -> impl Iterator<Item = Tid> {
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

impl OtherThreads {
    pub(super) fn new(roster: &Roster) -> Self {
        let threads =
            list().filter(|&tid| !roster.has(tid)).filter_map(|tid| Some((tid, cpu_time(tid)?))).collect();
        Self { threads, listed: Instant::now() }
    }

    /// Delivers the time of each that has used at least `least`.
    pub(super) fn visit(&mut self, roster: &Roster, least: Duration, deliver: &dyn Fn(Sample)) {
        if self.listed.elapsed() >= LISTING || least.is_zero() {
            let before = mem::take(&mut self.threads);
            let others = list().filter(|&tid| !roster.has(tid));
            self.threads.extend(others.map(|tid| (tid, before.get(&tid).copied().unwrap_or(0))));
            self.listed = Instant::now();
        }
        self.threads.retain(|&tid, _| !roster.has(tid));
        // A thread that has left the JVM may go on.
        self.threads.extend(roster.take_departed().into_iter().filter(|&(tid, _)| !roster.has(tid)));
        self.threads.retain(|&tid, delivered| {
            let Some(now) = cpu_time(tid) else { return false };
            let weight = now.saturating_sub(*delivered);
            if weight > 0
                && u128::from(weight) >= least.as_nanos()
                && let Ok(name) = fs::read(format!("/proc/self/task/{tid}/comm"))
            {
                *delivered = now;
                deliver(bare_sample(String::from_utf8_lossy(&name).trim_end().into(), None, weight));
            }
            true
        });
    }
}
