//! Takes the JVM's samples.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;
use jvmti_agent::{ErrorCode, MethodId};

use super::live::LiveSet;
use super::weight;
use crate::lock::lock;
use crate::profile::{Legend, Profile, TRUNCATED, Table, Weight};

/// A deeper stack loses its outermost frames.
const MAX_DEPTH: usize = 1000;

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
    interval: u32,
    weigh: fn(f64, u32) -> Weight,
    /// Never held over I/O or a call into the JVM. `None` stands for the frames beyond the greatest depth.
    table: Mutex<Table<Option<MethodId>>>,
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
        let weigh = if jvmti.version().jdk() == 11 { weight::of_sample_on_jdk_11 } else { weight::of_sample };
        Ok(Self { interval, weigh, table: Mutex::new(Table::new()), live, too_deep: AtomicU64::new(0) })
    }

    pub(super) fn record(&self, event: &SampledObjectAlloc) -> Result<()> {
        let jvmti = event.jvmti();
        let frames = match jvmti.frames(event.thread(), MAX_DEPTH + 1) {
            // JDK 25 samples before it is live, when it shows no stacks.
            Err(error) if error.code() == Some(ErrorCode::WRONG_PHASE) => return Ok(()),
            frames => frames?,
        };
        self.too_deep.fetch_add(u64::from(frames.len() > MAX_DEPTH), Relaxed);
        let stack =
            frames.iter().enumerate().rev().map(|(depth, frame)| (depth < MAX_DEPTH).then(|| frame.method()));
        let (known, outer) = lock(&self.table).follow(stack.clone());
        let name = |method: Option<MethodId>| match method.map(|method| jvmti.method_name(method)) {
            None => (Some(method), TRUNCATED.to_owned()),
            Some(Ok(name)) => (Some(method), [name.class(), ".", name.name()].concat()),
            // The old code of a redefined method may have no id.
            Some(Err(_)) => (None, "[unknown]".to_owned()),
        };
        let inner: Vec<_> = stack.skip(known).map(name).collect();
        let class = jvmti.class_name(event.class())?;
        let weight = (self.weigh)(event.size() as f64, self.interval);
        let stack = lock(&self.table).add(outer, &inner, &class, weight);
        self.live.as_ref().map_or(Ok(()), |live| live.add(jvmti, event.object(), stack, weight))
    }

    /// A copy of what there is, so that sampling goes on while it is written, and a sentence for each limit reached.
    pub(super) fn profile(&self, jvmti: &Jvmti) -> Result<(Profile, Vec<String>)> {
        let mut losses = Vec::new();
        let reachable = self.live.as_ref().map(|live| live.reachable(jvmti, &mut losses)).transpose()?;
        let table = lock(&self.table);
        let totals = reachable.as_ref().unwrap_or(table.totals());
        let stacks = totals.iter().map(|(&node, &weight)| (node, weight)).collect();
        if let count @ 1.. = table.cut_short() {
            losses.push(format!("{count} samples lost their inner frames: the table of stacks is full"));
        }
        if let count @ 1.. = self.too_deep.load(Relaxed) {
            losses.push(format!("{count} samples lost their outer frames: they had more than {MAX_DEPTH}"));
        }
        let legend = if self.live.is_some() { LIVE } else { ALLOCATED };
        Ok((Profile { tree: table.tree().clone(), stacks, legend, period: self.interval.into() }, losses))
    }
}
