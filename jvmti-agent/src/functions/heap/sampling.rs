//! The interval between sampled allocations, of which a JVM has one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering::SeqCst};

use jvmti_core::__private::IgnorePoison;

use crate::env::{Jvmti, slow_path};
use crate::{Error, ErrorCode, EventId, EventMask, Result, sys};

/// The shortest that the agent's components want. JVMTI specifies the first value.
static CHOSEN: AtomicI32 = AtomicI32::new(512 << 10);
/// Whether instrumentation holds the interval at 0.
static IS_HELD: AtomicBool = AtomicBool::new(false);

/// The interval, unless allocations are instrumented.
pub(crate) fn chosen_interval() -> usize {
    CHOSEN.load(SeqCst).unsigned_abs() as usize
}

impl Jvmti {
    /// Sets the mean number of bytes between `SampledObjectAlloc` events. With 0, every allocation is one.
    /// A running thread may take it up only after its next sample. Needs JDK 11 and
    /// [`GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS`](crate::Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS).
    ///
    /// Each [component](crate::Load::component) that sets an interval gets samples at its own. One that sets none gets
    /// them at the shortest.
    ///
    /// While [allocations are instrumented](crate::instrumentation::Instrumentation::instrument_allocations), it
    /// takes effect when that ends.
    pub fn set_heap_sampling_interval(&self, bytes: u32) -> Result<()> {
        let bytes = sys::jint::try_from(bytes).map_err(|_| {
            Error::with_code(
                ErrorCode::ILLEGAL_ARGUMENT,
                format_args!("a sampling interval of {bytes} bytes is not below 2 GiB"),
            )
        })?;
        let chosen = CHOSEN.load(SeqCst);
        let before = self.choose_interval(Some(bytes), chosen);
        self.apply_interval().inspect_err(|_| _ = self.choose_interval(before, chosen))
    }

    /// Replaces the caller's interval. `otherwise` is for the JVM if no component then has one.
    fn choose_interval(&self, bytes: Option<i32>, otherwise: i32) -> Option<i32> {
        let (mut all, own) = (self.0.intervals.lock().ignore_poison(), self.1.component);
        let before = all.iter().position(|&(component, _)| component == own).map(|at| all.remove(at).1);
        all.extend(bytes.map(|bytes| (own, bytes)));
        if all.len() > 1 {
            slow_path::require(EventMask::of(EventId::SAMPLED_OBJECT_ALLOC));
        }
        CHOSEN.store(all.iter().map(|&(_, bytes)| bytes).min().unwrap_or(otherwise), SeqCst);
        before
    }

    /// Draws whether a sample at the JVM's interval is also one at the caller's. At an interval `i`, an object of
    /// `size` bytes is sampled with the probability `1 - exp(-size / i)`.
    pub(crate) fn keeps_sample(&self, size: u64) -> bool {
        static DRAWS: AtomicU64 = AtomicU64::new(0);

        let all = self.0.intervals.lock().ignore_poison();
        let own = all.iter().find(|&&(component, _)| Some(component) == self.1.owner());
        let (Some(&(_, own)), Some(shortest)) = (own, all.iter().map(|&(_, bytes)| bytes).min()) else {
            return true;
        };
        let chance = |interval: i32| -(-(size as f64) / f64::from(interval)).exp_m1();
        let draw = BuildHasherDefault::<DefaultHasher>::new().hash_one(DRAWS.fetch_add(1, SeqCst));
        own == shortest
            || IS_HELD.load(SeqCst)
            || (draw as f64 / u64::MAX as f64) * chance(shortest) < chance(own)
    }

    /// Holds the interval at 0, or gives the agent its own back.
    pub(crate) fn sample_every_allocation(&self, on: bool) -> Result<()> {
        IS_HELD.store(on, SeqCst);
        self.apply_interval().inspect_err(|_| IS_HELD.store(!on, SeqCst))
    }

    /// A lock could be held by a thread that is suspended in the call, so it repeats a call that was overtaken.
    fn apply_interval(&self) -> Result<()> {
        let due = || if IS_HELD.load(SeqCst) { 0 } else { CHOSEN.load(SeqCst) };
        loop {
            let bytes = due();
            // SAFETY: the argument is a number.
            unsafe { call!(self, SetHeapSamplingInterval, bytes) }?;
            if bytes == due() {
                return Ok(());
            }
        }
    }
}
