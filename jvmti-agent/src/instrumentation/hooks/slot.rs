//! A value that calls read while others replace it.
#![forbid(unsafe_code)]

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use arc_swap::{ArcSwapOption, Guard};

use crate::instrumentation::lock;

/// arc-swap keeps a value alive for its readers, at two atomic instructions for each. One value in a slot's life can
/// instead be kept for good, and is then read without any.
pub(crate) struct Slot<T> {
    /// Whether `kept` is the current value.
    is_kept: AtomicBool,
    kept: OnceLock<Arc<T>>,
    current: ArcSwapOption<T>,
}

/// A value as it was when it was loaded.
pub(crate) struct Loaded<T>(Guard<Option<Arc<T>>>);

impl<T> Deref for Loaded<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("only a slot with a value gives one")
    }
}

impl<T> Slot<T> {
    pub(crate) fn new() -> Self {
        Self { is_kept: false.into(), kept: OnceLock::new(), current: ArcSwapOption::empty() }
    }

    #[inline]
    pub(crate) fn load(&self) -> Option<Loaded<T>> {
        let guard = self.current.load();
        guard.is_some().then_some(Loaded(guard))
    }

    pub(crate) fn load_full(&self) -> Option<Arc<T>> {
        self.current.load_full()
    }

    /// The current value, if it is the one that is kept.
    #[inline(always)]
    pub(crate) fn kept(&self) -> Option<&T> {
        if self.is_kept.load(Ordering::SeqCst) { self.kept.get().map(|value| &**value) } else { None }
    }

    /// Keeps `value` if it is current, and none has been kept. Whoever replaces a value holds `writers`.
    #[inline]
    pub(crate) fn keep<W>(&self, value: &T, writers: &Mutex<W>) {
        if self.kept.get().is_none() {
            let _turn = lock(writers);
            let current = self.load_full().filter(|current| std::ptr::eq(&**current, value));
            if current.is_some_and(|current| self.kept.set(current).is_ok()) {
                self.is_kept.store(true, Ordering::SeqCst);
            }
        }
    }

    /// Says whether there was a value.
    pub(crate) fn replace(&self, value: Option<T>) -> bool {
        self.is_kept.store(false, Ordering::SeqCst);
        self.current.swap(value.map(Arc::new)).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_value_is_kept_and_it_is_read_only_while_it_is_current() {
        let (slot, writers, count) = (Slot::new(), Mutex::new(()), Arc::new(()));
        let set = |number| slot.replace(Some((number, Arc::clone(&count))));
        let keep = |value: &_| {
            slot.keep(value, &writers);
            slot.kept().map(|(number, _)| *number)
        };
        set(1);
        let stale = slot.load().unwrap();
        set(2);
        assert_eq!([keep(&stale), keep(&slot.load().unwrap())], [None, Some(2)]);
        set(3);
        assert_eq!(keep(&slot.load().unwrap()), None);
        drop(stale);
        assert!(slot.replace(None));
        assert_eq!(Arc::strong_count(&count), 2);
    }
}
