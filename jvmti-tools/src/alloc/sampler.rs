//! Takes the JVM's samples.

use std::iter;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jvmti_agent::ErrorCode;
use jvmti_agent::prelude::*;

use super::live::LiveSet;
use super::profile::{Profile, Weight};
use super::table::{TRUNCATED, Table};

/// A deeper stack loses its outermost frames.
const MAX_DEPTH: usize = 1000;

#[derive(Debug)]
pub(super) struct Sampler {
    interval: u32,
    weigh: fn(f64, u32) -> Weight,
    /// Never held over I/O or a call into the JVM.
    table: Mutex<Table>,
    live: Option<LiveSet>,
    too_deep: AtomicU64,
}

impl Sampler {
    pub(super) fn new(jvmti: &Jvmti, interval: u32, is_live: bool) -> Result<Self> {
        if jvmti.version().jdk() < 11 {
            return Err(Error::msg("`alloc` needs JDK 11 or later"));
        }
        jvmti
            .add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)
            .map_err(|error| error.context("`alloc` cannot sample"))?;
        jvmti.set_heap_sampling_interval(interval)?;
        let live = is_live.then(|| LiveSet::new(jvmti)).transpose()?;
        let weigh = if jvmti.version().jdk() == 11 { Weight::of_sample_on_jdk_11 } else { Weight::of_sample };
        Ok(Self { interval, weigh, table: Mutex::new(Table::new()), live, too_deep: AtomicU64::new(0) })
    }

    pub(super) fn record(&self, event: &SampledObjectAlloc) -> Result<()> {
        let jvmti = event.jvmti();
        let frames = match jvmti.frames(event.thread(), MAX_DEPTH + 1) {
            // JDK 25 samples before it is live, when it shows no stacks.
            Err(error) if error.code() == Some(ErrorCode::WRONG_PHASE) => return Ok(()),
            frames => frames?,
        };
        // The names go into one string, to spare an allocation for each frame.
        let (mut names, mut ends) =
            (String::with_capacity(64 * frames.len()), Vec::with_capacity(frames.len()));
        for (depth, frame) in frames.iter().enumerate().rev() {
            if depth == MAX_DEPTH {
                self.too_deep.fetch_add(1, Relaxed);
                names.push_str(TRUNCATED);
            } else if let Ok(method) = jvmti.method_name(frame.method()) {
                names.extend([method.class(), ".", method.name()]);
            } else {
                // The old code of a redefined method may have no id.
                names.push_str("[unknown]");
            }
            ends.push(names.len());
        }
        let stack = iter::once(&0).chain(&ends).zip(&ends).map(|(&start, &end)| &names[start..end]);
        let class = jvmti.class_name(event.class())?;
        let weight = (self.weigh)(event.size() as f64, self.interval);
        let stack = self.table().add(stack, &class, weight);
        self.live.as_ref().map_or(Ok(()), |live| live.add(jvmti, event.object(), stack, weight))
    }

    /// A copy of what there is, so that sampling goes on while it is written.
    pub(super) fn profile(&self, jvmti: &Jvmti) -> Result<Profile> {
        let mut losses = Vec::new();
        let reachable = self.live.as_ref().map(|live| live.reachable(jvmti, &mut losses)).transpose()?;
        let table = self.table();
        let totals = reachable.as_ref().unwrap_or(table.totals());
        let stacks = totals.iter().map(|(&node, &weight)| (node, weight)).collect();
        if let count @ 1.. = table.cut_short() {
            losses.push(format!("{count} samples lost their inner frames: the table of stacks is full"));
        }
        if let count @ 1.. = self.too_deep.load(Relaxed) {
            losses.push(format!("{count} samples lost their outer frames: they had more than {MAX_DEPTH}"));
        }
        let (interval, is_live) = (self.interval, self.live.is_some());
        Ok(Profile { tree: table.tree().clone(), stacks, interval, is_live, losses })
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
