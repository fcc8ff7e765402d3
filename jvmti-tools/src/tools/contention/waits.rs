//! Chooses which waits to keep, and adds those to the profile.

use std::time::{Duration, Instant};

use ahash::RandomState;
use jvmti_agent::prelude::*;

use crate::profile::{MAX_DEPTH, Weight};
use crate::recording::Profile;

/// More than a hook's probe puts on top of a stack.
const PROBE_FRAMES: usize = 4;

#[derive(Debug)]
pub(super) struct Waits {
    pub(super) profile: Profile,
    interval: Duration,
    seed: RandomState,
}

impl Waits {
    pub(super) fn new(profile: Profile, interval: Duration) -> Self {
        Self { profile, interval, seed: RandomState::new() }
    }

    /// A wait below the interval is kept with the chance `waited / interval`, and stands for those that were not.
    pub(super) fn draw(&self, waited: Duration) -> Option<Weight> {
        let chance = if waited >= self.interval { 1.0 } else { waited.div_duration_f64(self.interval) };
        // The clock stands in for a counter, for which the threads would contend.
        let random = (self.seed.hash_one((Instant::now(), waited)) >> 11) as f64 / (1_u64 << 53) as f64;
        (random < chance)
            .then(|| Weight { count: 1.0, amount: waited.as_nanos() as f64 }.times(chance.recip()))
    }

    /// Adds the stack of the current `thread`. In a hook, that is from the `hooked` method outwards.
    pub(super) fn add(
        &self,
        jvmti: &Jvmti,
        thread: &JThread<'_>,
        hooked: Option<MethodId>,
        class: &str,
        weight: Weight,
    ) -> Result<()> {
        let frames = jvmti.frames(thread, PROBE_FRAMES + MAX_DEPTH + 1)?;
        let first = frames.iter().take(PROBE_FRAMES).position(|frame| Some(frame.method()) == hooked);
        self.profile.add_to_class(thread, &frames[first.unwrap_or(0)..], class, weight);
        Ok(())
    }
}
