//! Sets of events.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{EventId, EventInfo};

/// The number of the event in bit 0.
const BASE: u32 = EventInfo::SYNTHETIC[0].id().as_raw();

/// How many events a mask can hold.
pub(crate) const CAPACITY: usize = u64::BITS as usize;

const _: () = assert!(EventInfo::ALL[EventInfo::ALL.len() - 1].id().as_raw() < BASE + u64::BITS);

/// A set of events, in one word.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EventMask(u64);

jvmti_macros::event_masks!();

impl EventMask {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// The set of `event` alone. It is empty for a number far from any event's.
    pub const fn of(event: EventId) -> Self {
        let bit = event.as_raw().wrapping_sub(BASE);
        Self(if bit < u64::BITS { 1 << bit } else { 0 })
    }

    /// A different number below [`CAPACITY`] for each event that a mask can hold.
    #[inline(always)]
    pub(crate) const fn index(event: EventId) -> usize {
        event.as_raw().wrapping_sub(BASE) as usize % CAPACITY
    }

    /// The events that are in either set.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The events that are not in `other`.
    #[must_use]
    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether `event` is in the set.
    pub const fn contains(self, event: EventId) -> bool {
        self.0 & Self::of(event).0 != 0
    }

    /// Whether the set is empty.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The events, by number.
    pub fn iter(self) -> impl Iterator<Item = EventId> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = rest.trailing_zeros();
            rest &= rest.checked_sub(1)?;
            Some(EventId::from_raw(BASE + lowest))
        })
    }
}

impl FromIterator<EventId> for EventMask {
    fn from_iter<I: IntoIterator<Item = EventId>>(events: I) -> Self {
        events.into_iter().map(Self::of).fold(Self::NONE, Self::union)
    }
}

impl fmt::Debug for EventMask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A mask that readers test without a lock.
#[derive(Debug, Default)]
pub struct AtomicMask(AtomicU64);

impl AtomicMask {
    /// The empty set.
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// The set as it is now.
    #[inline(always)]
    pub fn load(&self) -> EventMask {
        EventMask(self.0.load(Ordering::Acquire))
    }

    /// Replaces the set.
    pub fn store(&self, events: EventMask) {
        self.0.store(events.0, Ordering::Release);
    }

    /// Writes only if that changes something, so that the usual call leaves the cache line shared.
    pub fn set(&self, event: EventId, on: bool) {
        match (self.load().contains(event), on) {
            (false, true) => self.0.fetch_or(EventMask::of(event).0, Ordering::AcqRel),
            (true, false) => self.0.fetch_and(!EventMask::of(event).0, Ordering::AcqRel),
            _ => return,
        };
    }
}
