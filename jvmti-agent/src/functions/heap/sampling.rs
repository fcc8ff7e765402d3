//! The interval between sampled allocations, of which a JVM has one.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};

use crate::env::Jvmti;
use crate::{Error, ErrorCode, Result, sys};

/// What the agent last asked for. JVMTI specifies the first value.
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
    /// While [allocations are instrumented](crate::instrumentation::Instrumentation::instrument_allocations), it
    /// takes effect when that ends.
    pub fn set_heap_sampling_interval(&self, bytes: u32) -> Result<()> {
        let bytes = sys::jint::try_from(bytes).map_err(|_| {
            Error::with_code(
                ErrorCode::ILLEGAL_ARGUMENT,
                format_args!("a sampling interval of {bytes} bytes is not below 2 GiB"),
            )
        })?;
        let before = CHOSEN.swap(bytes, SeqCst);
        self.apply_interval().inspect_err(|_| _ = CHOSEN.compare_exchange(bytes, before, SeqCst, SeqCst))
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
