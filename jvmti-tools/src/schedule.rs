//! When a tool acts by itself: `for`, `every` and `lease`.

use std::time::{Duration, Instant};

use jvmti_agent::{Error, Options, Result};

use crate::entry::Entry;

/// Below this, a tool would do little but write.
const SHORTEST: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Schedule {
    length: Option<Duration>,
    every: Option<Duration>,
    pub(crate) lease: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Due {
    End,
    LeaseOver,
    Period,
}

/// When each thing is next due.
#[derive(Debug, Default)]
pub(crate) struct Alarms {
    schedule: Schedule,
    end: Option<Instant>,
    lease: Option<Instant>,
    period: Option<Instant>,
}

pub(crate) fn duration(options: &Options, key: &str) -> Result<Option<Duration>> {
    match options.duration(key)? {
        Some(short) if short < SHORTEST => Err(Error::msg(format!("`{key}` must be at least {SHORTEST:?}"))),
        duration => Ok(duration),
    }
}

impl Schedule {
    pub(crate) fn read(entry: &Entry, options: &Options) -> Result<Self> {
        let read = |key| if entry.takes(key) { duration(options, key) } else { Ok(None) };
        Ok(Self { length: read("for")?, every: read("every")?, lease: None })
    }

    pub(crate) fn begin(self, now: Instant) -> Alarms {
        let [end, lease, period] = [self.length, self.lease, self.every].map(|wait| now.checked_add(wait?));
        Alarms { schedule: self, end, lease, period }
    }
}

impl Alarms {
    pub(crate) fn next(&self) -> Option<(Instant, Due)> {
        let all = [(self.end, Due::End), (self.lease, Due::LeaseOver), (self.period, Due::Period)];
        all.into_iter().filter_map(|(time, due)| Some((time?, due))).min()
    }

    /// Periods keep their rhythm, and those that have been missed are not made up for.
    pub(crate) fn done(&mut self, due: Due, now: Instant) {
        match due {
            Due::End => (self.end, self.period) = (None, None),
            Due::LeaseOver => self.renew(now),
            Due::Period => {
                self.period = self.period.zip(self.schedule.every).and_then(|(last, every)| {
                    let late = now.duration_since(last).as_nanos() % every.as_nanos();
                    now.checked_add(every - Duration::from_nanos_u128(late))
                });
            }
        }
    }

    /// For an end that has failed.
    pub(crate) fn end_at(&mut self, time: Instant) {
        self.end = Some(time);
    }

    pub(crate) fn end_lease(&mut self) {
        (self.schedule.lease, self.lease) = (None, None);
    }

    pub(crate) fn renew(&mut self, now: Instant) {
        self.lease = self.schedule.lease.and_then(|lease| now.checked_add(lease));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_keep_their_rhythm_and_the_end_takes_the_place_of_the_last() {
        let (start, seconds) = (Instant::now(), Duration::from_secs);
        let mut alarms =
            Schedule { length: Some(seconds(50)), every: Some(seconds(10)), lease: None }.begin(start);
        let rung = [11, 39, 40, 50].map(|now| {
            let (time, due) = alarms.next().unwrap();
            alarms.done(due, start + seconds(now));
            ((time - start).as_secs(), due)
        });
        assert_eq!(rung, [(10, Due::Period), (20, Due::Period), (40, Due::Period), (50, Due::End)]);
        assert_eq!(alarms.next(), None);
    }
}
