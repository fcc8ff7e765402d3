//! Takes the JVM's samples.

use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use jvmti_agent::ErrorCode;
use jvmti_agent::prelude::*;

use super::interval::Claim;
use super::live::LiveSet;
use super::weight;
use crate::lock::lock;
use crate::profile::{Detail, Figures, Legend, MAX_DEPTH, Symbolizer, Table, Weight};
use crate::tool::Moment;

const ALLOCATED: Legend = Legend {
    title: "Allocations",
    count: "alloc_objects",
    amount: "alloc_space",
    period: "space",
    unit: "bytes",
};
const LIVE: Legend =
    Legend { title: "Live objects", count: "inuse_objects", amount: "inuse_space", ..ALLOCATED };

#[derive(Debug)]
pub(super) struct Sampler {
    claim: Claim,
    weigh: fn(f64, u32) -> f64,
    symbolizer: Symbolizer,
    samples: Samples,
    seed: RandomState,
    draws: AtomicU64,
}

#[derive(Debug)]
enum Samples {
    /// The lock is never held over I/O or a call into the JVM.
    Allocated(Box<Mutex<Table>>),
    /// With the time at which sampling began.
    Live(Arc<LiveSet>, (SystemTime, Instant)),
}

impl Sampler {
    pub(super) fn new(jvmti: &Jvmti, claim: Claim, detail: Detail, is_live: bool) -> Self {
        Self {
            claim,
            weigh: if jvmti.version().jdk() == 11 { weight::objects_on_jdk_11 } else { weight::objects },
            symbolizer: Symbolizer::new(detail),
            samples: if is_live {
                Samples::Live(Arc::default(), (SystemTime::now(), Instant::now()))
            } else {
                Samples::Allocated(Box::new(Mutex::new(Table::new())))
            },
            seed: RandomState::new(),
            draws: AtomicU64::new(0),
        }
    }

    pub(super) fn live(&self) -> Option<&Arc<LiveSet>> {
        match &self.samples {
            Samples::Allocated(_) => None,
            Samples::Live(live, _) => Some(live),
        }
    }

    pub(super) fn record(&self, event: &SampledObjectAlloc) -> Result<()> {
        let jvmti = event.jvmti();
        let Some(weight) = self.thin(event.size() as f64, self.claim.sampled(event)) else { return Ok(()) };
        let frames = match jvmti.frames(event.thread(), MAX_DEPTH + 1) {
            // JDK 25 samples before it is live, when it shows no stacks.
            Err(error) if error.code() == Some(ErrorCode::WRONG_PHASE) => return Ok(()),
            frames => frames?,
        };
        let stack = self.symbolizer.stack(jvmti, event.thread(), &frames, Some(event.class()))?;
        match &self.samples {
            Samples::Allocated(table) => lock(table).add(&stack, weight),
            Samples::Live(live, _) => {
                live.add(jvmti, event.object(), Some((stack, weight)), self.random())?
            }
        }
        Ok(())
    }

    /// A copy of what there is, so that sampling goes on while it is written, and a sentence for each limit reached.
    pub(super) fn profile(&self, jvmti: &Jvmti, moment: Moment) -> Result<(Figures, Vec<String>)> {
        let period = self.claim.interval().into();
        match &self.samples {
            Samples::Allocated(table) if moment == Moment::Period => {
                let ended = mem::replace(&mut *lock(table), Table::new());
                Ok(ended.profile(ALLOCATED, period))
            }
            Samples::Allocated(table) => Ok(lock(table).profile(ALLOCATED, period)),
            Samples::Live(live, start) => {
                let (entries, inexact) = live.at(jvmti, moment).context("cannot find the live objects")?;
                let mut table = Table::unbounded(*start);
                for (stack, weight) in entries.iter().filter_map(|entry| entry.origin()) {
                    table.add(stack, weight);
                }
                let (profile, losses) = table.profile(LIVE, period);
                Ok((profile, [inexact, losses].concat()))
            }
        }
    }

    /// Keeps as many of the samples at the JVM's `interval` as there would be at our own, and weighs those.
    fn thin(&self, size: f64, interval: u32) -> Option<Weight> {
        let [given, wanted] = [interval, self.claim.interval()].map(|interval| (self.weigh)(size, interval));
        let is_kept = given >= wanted || self.random() as f64 / u64::MAX as f64 * wanted < given;
        is_kept.then(|| Weight { count: 1.0, amount: size }.times(given.max(wanted)))
    }

    fn random(&self) -> u64 {
        self.seed.hash_one(self.draws.fetch_add(1, Relaxed))
    }
}
