//! The JVM's sampling interval, which all allocation profilers in the process share.
//!
//! HotSpot draws the gap to a thread's next sample from one generator, and seeds that anew with the address of each
//! thread that it creates. Short-lived threads get the same few addresses, so all threads then get the same few gaps,
//! whose mean is not the interval. The remedy is to use more gaps from each seed: the more an address repeats, the
//! shorter the interval is made. A profiler thins those samples to its own interval.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use jvmti_agent::Phase;
use jvmti_agent::prelude::*;

use crate::lock::lock;

/// The JVM's own.
pub(super) const DEFAULT: u32 = 512 << 10;
/// About the size of the smallest objects, below which there are no more samples to be had.
const SHORTEST: u32 = 16;

/// An address's share is taken among this many thread starts.
const WINDOW: usize = 1024;
/// How many different gaps all seeds should give together. Each is asked for its share of them.
const GAPS_IN_ALL: usize = 4096;
/// The most for one thread start, which bounds its cost.
const GAPS_PER_SEED: usize = 1024;

/// The interval is halved for each this much of `DEBT`.
const HALVING: u32 = 1 << 20;
/// What a thread start adds to `DEBT`, and the gaps that it asks for take off again.
const LOAN: u32 = HALVING / 2;

static DEBT: AtomicU32 = AtomicU32::new(0);
static REPAYMENT: AtomicU32 = AtomicU32::new(LOAN);
/// The shortest interval that a profiler wants.
static WANTED: AtomicU32 = AtomicU32::new(DEFAULT);
/// The interval with which threads began, if we did not see them start.
static ORIGINAL: AtomicU32 = AtomicU32::new(DEFAULT);
/// Every profiler gets each event. The oldest gets it first, and keeps these books.
static OLDEST: AtomicU64 = AtomicU64::new(0);

static SHARED: Mutex<Shared> =
    Mutex::new(Shared { claims: Vec::new(), last_id: 0, addresses: VecDeque::new(), gaps_per_start: 0.0 });

/// The lock is never held over a call into the JVM.
struct Shared {
    claims: Vec<Claim>,
    last_id: u64,
    addresses: VecDeque<usize>,
    /// A moving average.
    gaps_per_start: f64,
}

thread_local! {
    /// The intervals of the gap that has just ended and of the next, or 0. Virtual threads use their carrier's gaps.
    static GAPS: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
}

/// One profiler's wish for an interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    id: u64,
    interval: u32,
}

/// Keeps a claim in force. After the last one the JVM has its default interval again.
#[derive(Debug)]
pub(super) struct Lease {
    claim: Claim,
    jvmti: Jvmti,
}

impl Lease {
    pub(super) fn new(jvmti: &Jvmti, interval: u32) -> Result<Self> {
        let has_no_threads = jvmti.phase()? == Phase::ONLOAD;
        let mut shared = lock(&SHARED);
        shared.last_id += 1;
        let claim = Claim { id: shared.last_id, interval };
        shared.claims.push(claim);
        shared.publish();
        if has_no_threads {
            ORIGINAL.store(current(), SeqCst);
        }
        drop(shared);
        let lease = Self { claim, jvmti: jvmti.clone() };
        apply(jvmti).map(|()| lease)
    }

    pub(super) fn claim(&self) -> Claim {
        self.claim
    }

    pub(super) fn end(&self) {
        let mut shared = lock(&SHARED);
        let Some(at) = shared.claims.iter().position(|claim| claim.id == self.claim.id) else { return };
        shared.claims.remove(at);
        shared.publish();
        drop(shared);
        // This fails only where the JVM or the agent has ended.
        let _ = apply(&self.jvmti);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.end();
    }
}

impl Shared {
    fn publish(&self) {
        WANTED.store(self.claims.iter().map(|claim| claim.interval).min().unwrap_or(DEFAULT), SeqCst);
        OLDEST.store(self.claims.first().map_or(0, |claim| claim.id), SeqCst);
        DEBT.store(0, SeqCst);
        if self.claims.is_empty() {
            ORIGINAL.store(DEFAULT, SeqCst);
        }
    }

    fn count_start(&mut self, address: usize) -> f64 {
        let repeats = self.addresses.iter().filter(|&&earlier| earlier == address).count();
        self.addresses.truncate(WINDOW - 1);
        self.addresses.push_front(address);
        let gaps = (GAPS_IN_ALL * repeats / self.addresses.len()).min(GAPS_PER_SEED) as f64;
        self.gaps_per_start += (gaps - self.gaps_per_start) / 8.0;
        self.gaps_per_start
    }
}

impl Claim {
    pub(super) fn interval(self) -> u32 {
        self.interval
    }

    pub(super) fn thread_started(self, event: &ThreadStart) {
        if OLDEST.load(SeqCst) != self.id {
            return;
        }
        GAPS.set((0, current()));
        // A thread's `JNIEnv` lies within it, as its sampler does.
        let Ok(address) = event.with_jni(|env| Ok(env.get_raw().addr())) else { return };
        let gaps = lock(&SHARED).count_start(address);
        if gaps >= 1.0 {
            REPAYMENT.store((f64::from(LOAN) / gaps) as u32, SeqCst);
            let most = (WANTED.load(SeqCst) / SHORTEST).max(1).ilog2() * HALVING + (HALVING - 1);
            change_debt(event.jvmti(), |debt| (debt + LOAN).min(most));
        }
    }

    /// The interval of the gap that this sample ends. The JVM has drawn the thread's next gap just now.
    pub(super) fn sampled(self, event: &SampledObjectAlloc) -> u32 {
        if OLDEST.load(SeqCst) == self.id {
            GAPS.set((GAPS.get().1, current()));
            if DEBT.load(SeqCst) != 0 {
                change_debt(event.jvmti(), |debt| debt.saturating_sub(REPAYMENT.load(SeqCst)));
            }
        }
        match GAPS.get().0 {
            0 if is_attaching(event).unwrap_or(true) => current(),
            0 => ORIGINAL.load(SeqCst),
            known => known,
        }
    }
}

/// A native thread that attaches makes its own `Thread` object, and only then has its `ThreadStart`.
fn is_attaching(event: &SampledObjectAlloc) -> Result<bool> {
    let (jvmti, thread) = (event.jvmti(), event.thread());
    let Some(outermost) = jvmti.frame_count(thread)?.checked_sub(1) else { return Ok(true) };
    Ok(jvmti.method_name(jvmti.frame(thread, outermost)?.method())?.name() == "<init>")
}

fn current() -> u32 {
    (WANTED.load(SeqCst) >> (DEBT.load(SeqCst) / HALVING)).max(1)
}

fn change_debt(jvmti: &Jvmti, change: impl Fn(u32) -> u32) {
    let before = DEBT.update(SeqCst, SeqCst, &change);
    if change(before) / HALVING != before / HALVING {
        // This fails only where the profiler has just stopped.
        let _ = apply(jvmti);
    }
}

/// A lock could be held by a thread that is suspended in the call, so it repeats a call that was overtaken.
fn apply(jvmti: &Jvmti) -> Result<()> {
    loop {
        let interval = current();
        jvmti.set_heap_sampling_interval(interval)?;
        if interval == current() {
            return Ok(());
        }
    }
}
