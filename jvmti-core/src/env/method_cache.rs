//! A fixed-size table of method names. Readers take no lock, and a full table forgets.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use arc_swap::ArcSwapOption;

use super::methods::{MethodName, Names};
use crate::MethodId;

const SLOT_BITS: u32 = 16;
const SLOTS: usize = 1 << SLOT_BITS;
/// How many slots, from its home on, a method may be in.
const WINDOW: usize = 16;

#[derive(Default)]
pub(super) struct MethodCache {
    /// Allocated on first use: an agent that never asks for a name does not pay.
    slots: OnceLock<Box<[Slot]>>,
    evictions: AtomicUsize,
}

#[derive(Default)]
struct Slot {
    /// The id in `names`, or 0. It is only a hint, which spares the probe most of its loads.
    key: AtomicUsize,
    names: ArcSwapOption<Names>,
}

impl MethodCache {
    #[inline]
    pub(super) fn get(&self, method: MethodId) -> Option<MethodName> {
        let key = method.as_raw().addr();
        let slot = first_match_or_free(self.slots.get()?, key)?;
        slot.names.load_full().filter(|names| names.id == method).map(MethodName)
    }

    /// Two writers may take the same slot; the loser's method is then looked up once more.
    pub(super) fn insert(&self, name: &MethodName) {
        let slots = self.slots.get_or_init(|| (0..SLOTS + WINDOW).map(|_| Slot::default()).collect());
        let key = name.id().as_raw().addr();
        let slot = first_match_or_free(slots, key)
            .unwrap_or_else(|| &slots[home(key) + self.evictions.fetch_add(1, Relaxed) % WINDOW]);
        slot.key.store(key, Relaxed);
        slot.names.store(Some(Arc::clone(&name.0)));
    }
}

/// Slots are never emptied, so no method lies beyond a free one.
#[inline]
fn first_match_or_free(slots: &[Slot], key: usize) -> Option<&Slot> {
    slots.get(home(key)..home(key) + WINDOW)?.iter().find(|slot| {
        let found = slot.key.load(Relaxed);
        found == key || found == 0
    })
}

/// Fibonacci hashing. It spreads the ids of a class, which are neighbours, evenly.
#[inline]
fn home(key: usize) -> usize {
    ((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(number: usize) -> MethodName {
        MethodName::new(
            MethodId::new(std::ptr::without_provenance_mut(8 * number)),
            "C",
            &number.to_string(),
            "()V",
        )
    }

    #[test]
    fn keeps_every_method_of_a_large_application() {
        let cache = MethodCache::default();
        let names: Vec<_> = (1..30_000).map(name).collect();
        names.iter().for_each(|name| cache.insert(name));
        assert!(names.iter().all(|name| cache.get(name.id()).as_ref() == Some(name)));
    }

    #[test]
    fn stays_bounded_and_right_under_churn_on_two_threads() {
        let cache = MethodCache::default();
        let names: Vec<_> = (1..=3 * SLOTS).map(name).collect();
        std::thread::scope(|scope| {
            for half in names.chunks(names.len() / 2) {
                scope.spawn(|| half.iter().for_each(|name| cache.insert(name)));
            }
        });
        assert!(names.iter().all(|name| cache.get(name.id()).is_none_or(|found| found == *name)));
        let held = names.iter().filter(|name| Arc::strong_count(&name.0) > 1).count();
        assert!((SLOTS / 2..=SLOTS + WINDOW).contains(&held), "{held}");
    }
}
