//! The sampled objects that may still be reachable.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use jvmti_agent::prelude::*;
use jvmti_agent::{HeapItem, HeapQuery, Walk, WeakRef};

use crate::lock::lock;
use crate::profile::{NodeId, Weight};

/// The most objects that are followed. Each takes about 100 bytes.
const CAPACITY: usize = 1 << 16;
/// How many samples come between two looks for collected objects.
const SWEEP_PERIOD: u64 = CAPACITY as u64 / 4;
/// The first of the tags that the walk at exit borrows.
const FIRST_TAG: i64 = i64::MIN;

/// The lock is never held over a call into the JVM, where a debugger could suspend its holder.
#[derive(Debug)]
pub(super) struct LiveSet(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    samples: Vec<Arc<Sample>>,
    /// Only samples of this rank or more are kept: a random one in `2^min_rank`, which stands for the others.
    min_rank: u32,
    random: RandomState,
    offered: u64,
    taken: u64,
}

#[derive(Debug)]
struct Sample {
    object: WeakRef<JObject<'static>>,
    stack: NodeId,
    weight: Weight,
    rank: u32,
    is_collected: AtomicBool,
}

impl LiveSet {
    pub(super) fn new(jvmti: &Jvmti) -> Result<Self> {
        jvmti.add_capabilities(Capabilities::TAG_OBJECTS)?;
        Ok(Self(Mutex::default()))
    }

    pub(super) fn add(
        &self,
        jvmti: &Jvmti,
        object: &JObject<'_>,
        stack: NodeId,
        weight: Weight,
    ) -> Result<()> {
        let object = jvmti.weak_ref(object)?;
        let mut state = lock(&self.0);
        state.offered += 1;
        let rank = state.random.hash_one(state.offered).trailing_zeros();
        while state.samples.len() >= CAPACITY {
            let too_low = state.min_rank;
            state.samples.retain(|sample| sample.rank > too_low);
            state.min_rank += 1;
        }
        if rank < state.min_rank {
            return Ok(());
        }
        state.samples.push(Arc::new(Sample { object, stack, weight, rank, is_collected: false.into() }));
        state.taken += 1;
        let is_due = state.taken.is_multiple_of(SWEEP_PERIOD);
        drop(state);
        if is_due { self.sweep() } else { Ok(()) }
    }

    /// The weight of each stack's reachable objects.
    pub(super) fn reachable(
        &self,
        jvmti: &Jvmti,
        losses: &mut Vec<String>,
    ) -> Result<BTreeMap<NodeId, Weight>> {
        // Objects that are sampled from here on could be garbage that the collection misses.
        let state = lock(&self.0);
        let (samples, share) = (state.samples.clone(), 2_f64.powi(state.min_rank as i32));
        drop(state);
        let is_reachable = match jvmti.force_garbage_collection() {
            Ok(()) => samples.iter().map(|sample| Ok(!sample.object.is_collected()?)).collect(),
            // A JVM that is exiting cannot collect.
            Err(_) => find_in_heap(jvmti, &samples),
        }?;
        let mut totals = BTreeMap::new();
        for (sample, _) in samples.iter().zip(is_reachable).filter(|&(_, is_reachable)| is_reachable) {
            *totals.entry(sample.stack).or_default() += sample.weight.times(share);
        }
        if share > 1.0 {
            losses.push(format!(
                "one sample in {share} stands for the others: `live` follows at most {CAPACITY} objects"
            ));
        }
        Ok(totals)
    }

    fn sweep(&self) -> Result<()> {
        let samples = lock(&self.0).samples.clone();
        for sample in &samples {
            sample.is_collected.store(sample.object.is_collected()?, Relaxed);
        }
        lock(&self.0).samples.retain(|sample| !sample.is_collected.load(Relaxed));
        Ok(())
    }
}

/// Says for each sample whether a walk from the roots meets it. An agent that embeds the tool gets its tags back.
fn find_in_heap(jvmti: &Jvmti, samples: &[Arc<Sample>]) -> Result<Vec<bool>> {
    let mut borrowed = Vec::new();
    for (tag, sample) in (FIRST_TAG..).zip(samples) {
        if let Some(object) = sample.object.upgrade()? {
            borrowed.push((sample, jvmti.tag(&object)?));
            jvmti.set_tag(&object, tag)?;
        }
    }
    // This deletes the last of those references, which would be a root.
    jvmti.with_jni(|_| Ok(()))?;
    let mut is_met = vec![false; samples.len()];
    let walked = jvmti.follow_references(None, HeapQuery::new().tagged(true), |item| {
        if let HeapItem::Reference { object, .. } = item
            && let Ok(index) = usize::try_from(object.tag().abs_diff(FIRST_TAG))
            && let Some(is_met) = is_met.get_mut(index)
        {
            *is_met = true;
        }
        Walk::Continue
    });
    for (sample, tag) in borrowed {
        if let Some(object) = sample.object.upgrade()? {
            jvmti.set_tag(&object, tag)?;
        }
    }
    walked.map(|()| is_met)
}
