//! A fixed-size table of method names. A full table forgets.
//!
//! Each slot has a lock, and not arc-swap, because a heap walk's closure may read it while the application is stopped.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};

use jvmti_core::__private::IgnorePoison;

use crate::MethodId;
use crate::env::method_name::{MethodName, Names};

const SLOT_BITS: u32 = 16;
const SLOTS: usize = 1 << SLOT_BITS;
/// How many slots, from its home on, a method may be in.
const WINDOW: usize = 16;

#[derive(Default)]
pub(crate) struct MethodCache {
    /// Allocated on first use: an agent that never asks for a name does not pay.
    slots: OnceLock<Arc<Slots>>,
    evictions: AtomicUsize,
}

struct Slots {
    /// Each lock is held over one clone or one store.
    names: Box<[RwLock<Option<Arc<Names>>>]>,
    /// The id in each of `names`, or 0. It is only a hint, which spares a search most of its loads.
    keys: Box<[AtomicUsize]>,
}

impl MethodCache {
    #[inline(always)]
    pub(crate) fn get(&self, method: MethodId) -> Option<MethodName> {
        let slots = self.slots.get()?;
        slots.at(home(method.as_raw().addr()), method).or_else(|| slots.search(method))
    }

    /// Uses the table of another environment of the same VM, unless this has its own.
    pub(crate) fn share(&self, other: &Self) {
        other.slots.get().inspect(|&slots| _ = self.slots.set(Arc::clone(slots)));
    }

    /// Two writers may take the same slot; the loser's method is then looked up once more.
    pub(crate) fn insert(&self, name: &MethodName) {
        let slots = self.slots.get_or_init(|| {
            Arc::new(Slots {
                names: (0..SLOTS + WINDOW).map(|_| RwLock::default()).collect(),
                keys: (0..SLOTS + WINDOW).map(|_| AtomicUsize::new(0)).collect(),
            })
        });
        let key = name.id().as_raw().addr();
        let index = slots
            .first_match_or_free(key)
            .unwrap_or_else(|| home(key) + self.evictions.fetch_add(1, Relaxed) % WINDOW);
        slots.keys[index].store(key, Relaxed);
        *slots.names[index].write().ignore_poison() = Some(Arc::clone(&name.0));
    }
}

impl Slots {
    #[inline(always)]
    fn at(&self, index: usize, method: MethodId) -> Option<MethodName> {
        let slot = self.names[index].read().ignore_poison();
        slot.as_ref().filter(|names| names.id == method).map(|names| MethodName(Arc::clone(names)))
    }

    #[inline(never)]
    fn search(&self, method: MethodId) -> Option<MethodName> {
        self.at(self.first_match_or_free(method.as_raw().addr())?, method)
    }

    /// Slots are never emptied, so no method lies beyond a free one.
    fn first_match_or_free(&self, key: usize) -> Option<usize> {
        (home(key)..home(key) + WINDOW).find(|&index| [key, 0].contains(&self.keys[index].load(Relaxed)))
    }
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
