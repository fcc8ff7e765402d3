//! The durations of one method's calls. The histogram is sparse, so that a rare method takes little room.

use std::collections::BTreeMap;

/// The significant bits of a bucket. Its middle is then within 0.8% of each duration in it.
const PRECISION: u32 = 7;

/// Times are in nanoseconds.
#[derive(Debug, Default)]
pub(super) struct Latencies {
    pub(super) calls: u64,
    pub(super) unwound: u64,
    pub(super) total: u64,
    pub(super) max: u64,
    /// The number of calls, by the middle of their bucket.
    buckets: BTreeMap<u64, u64>,
}

impl Latencies {
    pub(super) fn record(&mut self, nanos: u64, is_unwound: bool) {
        let width = 1 << (u64::BITS - nanos.leading_zeros()).saturating_sub(PRECISION);
        *self.buckets.entry((nanos & !(width - 1)) + width / 2).or_default() += 1;
        self.calls += 1;
        self.unwound += u64::from(is_unwound);
        self.total = self.total.saturating_add(nanos);
        self.max = self.max.max(nanos);
    }

    pub(super) fn add(&mut self, other: &Self) {
        for (&middle, calls) in &other.buckets {
            *self.buckets.entry(middle).or_default() += calls;
        }
        self.calls += other.calls;
        self.unwound += other.unwound;
        self.total = self.total.saturating_add(other.total);
        self.max = self.max.max(other.max);
    }

    pub(super) fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.calls * percent).div_ceil(100), 0);
        let bucket = self.buckets.iter().find(|&(_, calls)| {
            seen += calls;
            seen >= rank
        });
        bucket.filter(|_| rank < self.calls).map_or(self.max, |(&middle, _)| middle.min(self.max))
    }

    /// About how much of the heap it takes. A tree's nodes are at least half full.
    pub(super) fn bytes(&self) -> usize {
        200 + 32 * self.buckets.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_within_one_percent() {
        for step in [1, 7, 1_001, 123_456_789] {
            let mut latencies = Latencies::default();
            (1..=1000).for_each(|number| latencies.record(number * step, false));
            for percent in 1..=100 {
                let exact = 10 * percent * step;
                assert!(latencies.percentile(percent).abs_diff(exact) <= exact / 100, "{percent} {step}");
            }
        }
    }
}
