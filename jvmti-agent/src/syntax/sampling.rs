//! Which time is sampled, and how often.
#![forbid(unsafe_code)]

use std::time::Duration;

/// Which time is sampled, and how often. Subscribing with it needs the feature `sampling`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub(crate) is_wall: bool,
    pub(crate) interval: Duration,
}

impl Sampling {
    /// A sample each time that a thread has used `interval` of CPU time. The kernel looks only at its ticks, which are
    /// 1 to 10 ms apart.
    pub const fn cpu(interval: Duration) -> Self {
        Self { is_wall: false, interval }
    }

    /// A sample of each Java thread for each `interval`, whether it runs or waits.
    pub const fn wall(interval: Duration) -> Self {
        Self { is_wall: true, interval }
    }

    pub(crate) const fn fault(self) -> Option<&'static str> {
        match self.interval.as_micros() {
            100..=3_600_000_000 => None,
            _ => Some("the interval of sampling is from 100us to 1h"),
        }
    }
}
