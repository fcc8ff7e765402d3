//! The CPU time of the threads that run no Java: the collector's, the compilers', and those of native libraries.
//!
//! They have no stack to show, so they get no signal. Their clocks are read.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, mem};

use super::roster::{Roster, bare_sample};
use super::signal::{Tid, cpu_time};
use crate::events::sampled::Sample;

/// How often the list of threads is read.
const LISTING: Duration = Duration::from_millis(500);

pub(super) struct OtherThreads {
    /// With how much of each one's time is in samples, or came before the start. That of a Java thread is added at its end.
    threads: HashMap<Tid, u64>,
    /// Those that have been read since the last listing.
    names: HashMap<Tid, Arc<str>>,
    listed: Instant,
}

fn list() -> impl Iterator<Item = Tid> {
    let entries = fs::read_dir("/proc/self/task").into_iter().flatten();
    entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

fn name_of(tid: Tid) -> Option<Arc<str>> {
    let name = fs::read(format!("/proc/self/task/{tid}/comm")).ok()?;
    Some(String::from_utf8_lossy(&name).trim_end().into())
}

impl OtherThreads {
    pub(super) fn new() -> Self {
        Self {
            threads: list().filter_map(|tid| Some((tid, cpu_time(tid)?))).collect(),
            names: HashMap::new(),
            listed: Instant::now(),
        }
    }

    /// Delivers the time of each that has used at least `least`.
    pub(super) fn visit(&mut self, roster: &Roster, least: Duration, deliver: &dyn Fn(Sample)) {
        if self.listed.elapsed() >= LISTING || least.is_zero() {
            let before = mem::take(&mut self.threads);
            self.threads.extend(list().map(|tid| (tid, before.get(&tid).copied().unwrap_or(0))));
            self.names.clear();
            self.listed = Instant::now();
        }
        // A native thread may attach to the JVM for each of its callbacks.
        roster
            .take_departed()
            .into_iter()
            .for_each(|(tid, time)| *self.threads.entry(tid).or_default() += time);
        self.threads.retain(|&tid, delivered| {
            if roster.has(tid) || roster.has_departed(tid) {
                return true;
            }
            let Some(now) = cpu_time(tid) else { return false };
            let weight = now.saturating_sub(*delivered);
            if weight > 0
                && u128::from(weight) >= least.as_nanos()
                && let Some(name) = self.names.get(&tid).cloned().or_else(|| name_of(tid))
            {
                *delivered = now;
                self.names.insert(tid, Arc::clone(&name));
                deliver(bare_sample(name, None, weight));
            }
            true
        });
    }
}
