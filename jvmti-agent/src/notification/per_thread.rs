//! State that belongs to a Java thread.

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, TryLockError, Weak};

use jvmti_core::__private::IgnorePoison;

use super::thread_records::{Key, Records};
use crate::env::Jvmti;
use crate::{Error, Result};

/// One value of `T` for each Java thread, made on first use and dropped when the thread ends.
///
/// Unlike `thread_local!`, it follows a virtual thread from carrier to carrier. A value outlasts the agent's
/// `ThreadEnd` and `VirtualThreadEnd` handlers. Those of threads that are alive at exit are never dropped.
///
/// Dropping it drops the values of all threads, on the thread that does so. So does a [detach](Jvmti::detach).
pub struct PerThread<T> {
    records: Records,
    key: Key,
    slots: Arc<Mutex<Vec<Weak<Slot<T>>>>>,
    /// The environment has a weak reference, for a detach.
    drop_values: Arc<dyn Fn() + Send + Sync>,
}

/// Its thread owns it. The lock never waits: it is taken by that thread, or to drop the value.
type Slot<T> = Mutex<Option<T>>;

impl<T: Default + Send + 'static> PerThread<T> {
    /// Makes the JVM report the end of each thread, which on JDK 21 and later takes `can_support_virtual_threads`.
    pub fn new(jvmti: &Jvmti) -> Result<Self> {
        let records = Records::new(jvmti)?;
        let slots = Arc::<Mutex<Vec<Weak<Slot<T>>>>>::default();
        let all = Arc::clone(&slots);
        let drop_values: Arc<dyn Fn() + Send + Sync> = Arc::new(move || {
            let slots = all.lock().ignore_poison().clone();
            for slot in slots.iter().filter_map(Weak::upgrade) {
                let value = match slot.try_lock() {
                    Ok(mut value) => value.take(),
                    Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner().take(),
                    // At a detach, a handler may still be running.
                    Err(TryLockError::WouldBlock) => None,
                };
                drop(value);
            }
        });
        let mut known = jvmti.0.per_thread.lock().ignore_poison();
        known.retain(|other| other.strong_count() > 0);
        known.push(Arc::downgrade(&drop_values));
        Ok(Self { records, key: Key::default(), slots, drop_values })
    }

    /// Lends the current thread's value. A thread that has already ended gets a new one each time. So does one that is
    /// attaching, in a class or allocation event or in `ResourceExhausted`.
    ///
    /// It is an error off a Java thread, in a restricted event, before the start phase (which JDK 8's
    /// `ClassFileLoadHook` precedes), and while this thread has the value already.
    pub fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> Result<R> {
        // The count keeps the value if `f` ends the thread, as `System.exit` does.
        let slot = self.slot().map_err(|error| error.context("`PerThread` has no thread here"))?;
        let mut value = match slot.try_lock() {
            Ok(value) => value,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => {
                let name = std::any::type_name::<T>();
                return Err(Error::msg(format_args!("this thread's `{name}` is already in use")));
            }
        };
        Ok(f(value.get_or_insert_with(T::default)))
    }

    fn slot(&self) -> Result<Arc<Slot<T>>> {
        let slot = self.records.with_own(|slots| {
            let found = slots.iter().find(|(key, _)| Arc::ptr_eq(key, &self.key));
            found.and_then(|(_, slot)| Arc::clone(slot).downcast().ok()).unwrap_or_else(|| {
                slots.retain(|(is_dropped, _)| !is_dropped.load(Acquire));
                let slot = self.new_slot();
                slots.push((Arc::clone(&self.key), slot.clone()));
                slot
            })
        })?;
        Ok(slot.unwrap_or_default())
    }

    #[cold]
    fn new_slot(&self) -> Arc<Slot<T>> {
        let mut slots = self.slots.lock().ignore_poison();
        if slots.len() == slots.capacity() {
            slots.retain(|slot| slot.strong_count() > 0);
            // Room for as many again keeps these sweeps rare.
            let alive = slots.len();
            slots.reserve(alive);
        }
        let slot = Arc::default();
        slots.push(Arc::downgrade(&slot));
        slot
    }
}

impl<T> Drop for PerThread<T> {
    fn drop(&mut self) {
        // After a panic in here, the remaining values go with their threads.
        (self.drop_values)();
        self.key.store(true, Release);
    }
}

impl<T> fmt::Debug for PerThread<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PerThread<{}>", std::any::type_name::<T>())
    }
}

/// Drops the values of every `PerThread`, since no thread's end will be heard of.
pub(crate) fn drop_all_values(jvmti: &Jvmti) {
    let all = std::mem::take(&mut *jvmti.0.per_thread.lock().ignore_poison());
    for drop_values in all.iter().filter_map(Weak::upgrade) {
        jvmti_core::__private::panics::catch_drop("a `PerThread` value's destructor", || drop_values());
    }
}
