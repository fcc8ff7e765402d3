//! Instrumented allocation: with an interval of 0, `SampledObjectAlloc` comes for every object.
#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use super::HotSpot;
use crate::events::SampledObjectAlloc;
use crate::functions::heap::sampling::chosen_interval;
use crate::notification::check_available;
use crate::subscriptions::listen;
use crate::{Event, Jvmti, Result, Subscription};

/// HotSpot draws the distance to a thread's next sample from 26 random bits, so it is below this many intervals.
const LONGEST_DISTANCE: usize = 19;
/// The most that is allocated to get there.
const MOST_GARBAGE: usize = 256 << 20;
const PIECE: usize = 64 << 10;

impl HotSpot {
    pub(super) fn ask_for_allocations(&self, on: bool) -> Result<()> {
        let (jvmti, event) = (&self.jvmti, SampledObjectAlloc::INFO);
        if on {
            let taken =
                check_available(jvmti, event).and_then(|()| jvmti.add_capabilities(event.capabilities()));
            taken.map_err(|error| error.context("cannot report every allocation"))?;
        }
        jvmti.sample_every_allocation(on)?;
        self.reports_allocations.store(on, Relaxed);
        Ok(())
    }

    /// Keeps the event on, since a thread that takes a new buffer while it is off fills that buffer unseen.
    pub(super) fn apply_allocations(&self, subscription: &mut Option<Subscription>) -> Result<()> {
        if !self.reports_allocations.load(Relaxed) || self.jvmti.is_scripted() {
            *subscription = None;
        } else if subscription.is_none() {
            let keeper = listen(&self.jvmti, |_: &SampledObjectAlloc| {})?;
            reach_next_sample(&self.jvmti)?;
            // A collection takes each thread's buffer away.
            self.jvmti.force_garbage_collection()?;
            *subscription = Some(keeper);
        }
        Ok(())
    }
}

/// A thread takes up a new interval at its next sample. Only the current one can be brought there.
fn reach_next_sample(jvmti: &Jvmti) -> Result<()> {
    let garbage = chosen_interval().saturating_mul(LONGEST_DISTANCE).min(MOST_GARBAGE);
    (0..garbage.div_ceil(PIECE))
        .try_for_each(|_| jvmti.with_jni(|env| Ok(env.new_byte_array(PIECE).map(drop)?)))
}
