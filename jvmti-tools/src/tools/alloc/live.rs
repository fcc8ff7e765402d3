//! The sampled objects that may still be reachable. Each has its own stack, which goes when it does.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jvmti_agent::WeakRef;
use jvmti_agent::prelude::*;

use super::runtime::heap_in_use;
use crate::lock::lock;
use crate::profile::{Stack, Weight};
use crate::tool::Moment;

/// About how many bytes the samples may take after a sweep. A third more may come before the next.
const CAPACITY: usize = 9 << 20;
/// The fewest bytes of new samples between two sweeps.
const MIN_GROWTH: usize = 512 << 10;
/// What a sample takes without its stack.
const SAMPLE_BYTES: usize = 144;
/// Up to this many bytes in use, a collection is a short pause.
const SMALL_HEAP: i64 = 128 << 20;

/// The lock is never held over a call into the JVM, where a debugger could suspend its holder.
#[derive(Debug, Default)]
pub(super) struct LiveSet(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    /// Oldest first.
    entries: Vec<Entry>,
    /// The bytes of those that the last sweep left, and of newer ones.
    old_bytes: usize,
    new_bytes: usize,
    last_serial: u64,
    /// The newest sample that is known to be collected. Older ones that are left have survived a collection.
    horizon: u64,
    /// The horizon when the period began.
    old_horizon: u64,
    /// What was live when the JVM began to shut down.
    at_shutdown: Option<Vec<Entry>>,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    sample: Arc<Sample>,
    serial: u64,
    /// How many thinnings it has come through. Each doubles its weight.
    thinned: u32,
}

#[derive(Debug)]
struct Sample {
    object: WeakRef<JObject<'static>>,
    /// A marker has none.
    origin: Option<(Stack, Weight)>,
    /// How many thinnings it will come through. One sample in `2^n` has a rank of `n` or more.
    rank: u32,
    is_collected: AtomicBool,
}

impl Entry {
    pub(super) fn origin(&self) -> Option<(&Stack, Weight)> {
        let (stack, weight) = self.sample.origin.as_ref()?;
        Some((stack, weight.times(2_f64.powi(self.thinned as i32))))
    }

    fn bytes(&self) -> usize {
        SAMPLE_BYTES + self.sample.origin.as_ref().map_or(0, |(stack, _)| stack.bytes())
    }
}

impl LiveSet {
    /// Follows an object. `random` decides whether it outlasts others when there are too many.
    pub(super) fn add(
        &self,
        jvmti: &Jvmti,
        object: &JObject<'_>,
        origin: Option<(Stack, Weight)>,
        random: u64,
    ) -> Result<()> {
        let (object, rank) = (jvmti.weak_ref(object)?, random.trailing_zeros());
        let sample = Arc::new(Sample { object, origin, rank, is_collected: false.into() });
        let mut state = lock(&self.0);
        state.last_serial += 1;
        let entry = Entry { sample, serial: state.last_serial, thinned: 0 };
        state.new_bytes += entry.bytes();
        state.entries.push(entry);
        if state.new_bytes < MIN_GROWTH.max(state.old_bytes / 3) {
            return Ok(());
        }
        state.new_bytes = 0;
        drop(state);
        self.sweep()
    }

    /// The samples that count as live at `moment`, and a sentence for each way in which they are inexact.
    pub(super) fn at(&self, jvmti: &Jvmti, moment: Moment) -> Result<(Vec<Entry>, Vec<String>)> {
        let mut losses = Vec::new();
        let at_shutdown = lock(&self.0).at_shutdown.clone();
        let live = match (moment, at_shutdown) {
            (_, Some(live)) => live,
            (Moment::Dump | Moment::Stop, _) => self.collect(jvmti)?,
            (Moment::Period, _) => self.survivors(jvmti)?,
            // The JVM has just collected all that it can.
            (Moment::Exhausted, _) => self.up_to(u64::MAX)?,
            (Moment::Exit, _) => self.collect(jvmti).unwrap_or_else(|_| {
                losses.push("garbage is counted too: the JVM ended before it could collect".to_owned());
                // On a thread that could not be attached, the last sweep has to do.
                self.up_to(u64::MAX).unwrap_or_else(|_| lock(&self.0).entries.clone())
            }),
        };
        if let Some(thinned @ 1..) = live.iter().map(|entry| entry.thinned).max() {
            let share = 2_f64.powi(thinned as i32);
            losses.push(format!("a sample stands for up to {share}: `live` had too many objects to follow"));
        }
        Ok((live, losses))
    }

    /// Settles what is live for the exit, when the JVM can no longer collect.
    pub(super) fn shut_down(&self, jvmti: &Jvmti) -> Result<()> {
        if lock(&self.0).at_shutdown.is_none() {
            let live = self.collect(jvmti)?;
            lock(&self.0).at_shutdown = Some(live);
        }
        Ok(())
    }

    fn collect(&self, jvmti: &Jvmti) -> Result<Vec<Entry>> {
        // Objects that are sampled from here on could be garbage that the collection misses.
        let newest = lock(&self.0).last_serial;
        jvmti.force_garbage_collection()?;
        let mut state = lock(&self.0);
        state.horizon = state.horizon.max(newest);
        drop(state);
        self.up_to(newest)
    }

    /// What the JVM's own collections have left. A full one in each period would stall a service.
    fn survivors(&self, jvmti: &Jvmti) -> Result<Vec<Entry>> {
        self.sweep()?;
        let mut state = lock(&self.0);
        let is_stale = state.horizon == state.old_horizon && state.horizon < state.last_serial;
        drop(state);
        // A quiet JVM may not collect for hours.
        if is_stale && heap_in_use(jvmti).is_ok_and(|bytes| bytes <= SMALL_HEAP) {
            self.collect(jvmti)?;
        }
        state = lock(&self.0);
        state.old_horizon = state.horizon;
        let live = state.entries.iter().take_while(|entry| entry.serial <= state.horizon).cloned().collect();
        drop(state);
        // A marker is garbage, so it shows the next collection even if all that is sampled leaks. A full heap has no
        // room for one.
        let _ = jvmti.with_jni(|env| self.add(jvmti, &env.new_byte_array(0)?.into(), None, 0));
        Ok(live)
    }

    /// The samples that are not collected, up to a serial number.
    fn up_to(&self, newest: u64) -> Result<Vec<Entry>> {
        self.sweep()?;
        Ok(lock(&self.0).entries.iter().take_while(|entry| entry.serial <= newest).cloned().collect())
    }

    /// Forgets the samples that are collected, and more if they are still too many.
    fn sweep(&self) -> Result<()> {
        let (entries, mut horizon) = (lock(&self.0).entries.clone(), 0);
        let asked = entries.iter().try_for_each(|entry| {
            if entry.sample.object.is_collected()? {
                entry.sample.is_collected.store(true, Relaxed);
                horizon = entry.serial;
            }
            Ok(())
        });
        let mut state = lock(&self.0);
        state.horizon = state.horizon.max(horizon);
        state.entries.retain(|entry| !entry.sample.is_collected.load(Relaxed));
        state.thin();
        asked
    }
}

impl State {
    /// Drops a random half of the samples with the least weight, until the rest fits. New ones go first, but none is
    /// dropped on arrival, so a late leak is seen in full detail once there is room again.
    fn thin(&mut self) {
        for round in 1.. {
            (self.old_bytes, self.new_bytes) = (self.entries.iter().map(Entry::bytes).sum(), 0);
            if self.old_bytes <= CAPACITY {
                return;
            }
            let kept = mem::take(&mut self.entries).into_iter().filter(|entry| entry.sample.rank >= round);
            self.entries = kept.map(|entry| Entry { thinned: entry.thinned.max(round), ..entry }).collect();
        }
    }
}
