//! A limit on how often something happens.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

const SECOND: u64 = 1_000_000_000;

/// Admits so many a second, and after a pause as many at once.
#[derive(Debug)]
pub(super) struct Rate {
    /// The nanoseconds that each one uses up.
    cost: u64,
    /// When those admitted so far will have been paid for.
    paid: AtomicU64,
}

impl Rate {
    pub(super) fn new(per_second: NonZeroU32) -> Self {
        Self { cost: SECOND / u64::from(per_second.get()), paid: AtomicU64::new(0) }
    }

    /// `now` is the time since any fixed moment.
    pub(super) fn admits(&self, now: Duration) -> bool {
        let now = now.as_nanos() as u64;
        let pay = |paid: u64| Some(paid.max(now) + self.cost).filter(|&paid| paid <= now + SECOND);
        self.cost == 0 || self.paid.fetch_update(Relaxed, Relaxed, pay).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_gets_one_seconds_worth_however_long_the_pause() {
        let rate = Rate::new(NonZeroU32::new(10).unwrap());
        let burst = |millis| (0..100).filter(|_| rate.admits(Duration::from_millis(millis))).count();
        assert_eq!([0, 99, 100, 450, 60_000].map(burst), [10, 0, 1, 3, 10]);
    }
}
