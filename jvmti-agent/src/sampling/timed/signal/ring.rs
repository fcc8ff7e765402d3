//! The memory in which signal handlers leave their samples. It is reserved beforehand, and reused but never freed.

use std::cell::UnsafeCell;
use std::ops::Deref;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use std::thread;

use jvmti_core::__private::IgnorePoison;

use super::walk::WalkedFrame;
use crate::ThreadState;
use crate::events::SampleFailure;
use crate::sampling::timed::MAX_DEPTH;

const FREE: u8 = 0;
const TAKEN: u8 = 1;
const READY: u8 = 2;

static UNUSED: Mutex<Vec<&'static Ring>> = Mutex::new(Vec::new());

type Frames = [WalkedFrame; MAX_DEPTH];

/// A sample as the handler leaves it.
#[derive(Clone, Copy)]
pub(super) struct Head {
    /// The number of the thread's timer.
    pub(super) thread: u64,
    pub(super) weight: u64,
    pub(super) is_in_native: bool,
    /// The number of frames, and the address in the innermost.
    pub(super) walked: Result<(usize, usize), SampleFailure>,
}

pub(crate) struct Walked<'a> {
    pub(crate) thread: u64,
    pub(crate) weight: u64,
    pub(crate) state: ThreadState,
    pub(crate) pc: usize,
    pub(crate) frames: &'a [WalkedFrame],
    pub(crate) failure: Option<SampleFailure>,
}

pub(crate) struct Ring {
    /// Whoever has set a slot's state to `TAKEN` has its head and its frames.
    slots: Box<[(AtomicU8, UnsafeCell<Option<Head>>)]>,
    /// The system gives these memory only as far as stacks reach.
    frames: Box<[UnsafeCell<Frames>]>,
    next: AtomicUsize,
    /// The weight of the samples that found no slot.
    lost: AtomicU64,
}

// SAFETY: a slot's state gives one thread at a time access to it, and a method id is only a number here.
unsafe impl Sync for Ring {}

pub(crate) struct RingLease(pub(super) &'static Ring);

impl Ring {
    pub(crate) fn lease() -> RingLease {
        let unused = UNUSED.lock().ignore_poison().pop();
        let ring = unused.unwrap_or_else(|| {
            // A core gives at most ten samples in a round, and the sampler's thread may be late.
            let count = (64 * thread::available_parallelism().map_or(1, usize::from)).clamp(256, 4096);
            let slots = (0..count).map(|_| (AtomicU8::new(FREE), UnsafeCell::new(None))).collect();
            // SAFETY: zeros are valid frames.
            let frames = unsafe { Box::new_zeroed_slice(count).assume_init() };
            Box::leak(Box::new(Self { slots, frames, next: 0.into(), lost: 0.into() }))
        });
        ring.take_lost();
        RingLease(ring)
    }

    /// Lends `fill` a slot, or else counts `weight` as lost. It says which.
    pub(super) fn push(&self, weight: u64, fill: impl FnOnce(&mut [WalkedFrame]) -> Head) -> bool {
        // The first free slot, so that a quiet application touches little of the memory.
        let start = self.next.fetch_add(1, Relaxed).min(self.slots.len());
        let all = self.slots.iter().zip(&self.frames);
        let mut order = all.clone().skip(start).chain(all.take(start));
        let Some(((state, head), frames)) = order.find(|((state, _), _)| take(state, FREE)) else {
            self.lost.fetch_add(weight, Relaxed);
            return false;
        };
        // SAFETY: this thread has taken the slot.
        unsafe { *head.get() = Some(fill(&mut *frames.get())) };
        state.store(READY, Release);
        true
    }

    pub(crate) fn drain(&self, take_sample: &mut dyn FnMut(Walked<'_>)) {
        self.next.store(0, Relaxed);
        for ((state, head), frames) in
            self.slots.iter().zip(&self.frames).filter(|((state, _), _)| take(state, READY))
        {
            // SAFETY: this thread has taken the slot.
            if let (Some(head), frames) = unsafe { (*head.get(), &*frames.get()) } {
                let (Head { thread, weight, is_in_native, walked }, (count, pc)) =
                    (head, head.walked.unwrap_or((0, 0)));
                let state = ThreadState::running(is_in_native);
                take_sample(Walked {
                    thread,
                    weight,
                    state,
                    pc,
                    frames: &frames[..count],
                    failure: walked.err(),
                });
            }
            state.store(FREE, Release);
        }
    }

    pub(crate) fn take_lost(&self) -> u64 {
        self.lost.swap(0, Relaxed)
    }
}

fn take(state: &AtomicU8, expected: u8) -> bool {
    state.load(Relaxed) == expected && state.compare_exchange(expected, TAKEN, Acquire, Relaxed).is_ok()
}

impl Deref for RingLease {
    type Target = Ring;

    fn deref(&self) -> &Ring {
        self.0
    }
}

/// What a late signal leaves there has the number of a timer that the next sampler does not know.
impl Drop for RingLease {
    fn drop(&mut self) {
        UNUSED.lock().ignore_poison().push(self.0);
    }
}
