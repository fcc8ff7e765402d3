//! Locks that outlast a panic.

use std::sync::{LockResult, Mutex, MutexGuard, PoisonError};

/// No update under a lock of these crates can be left half done, and a JVM must go on after a handler's panic.
pub trait IgnorePoison<T> {
    /// The guard, whether or not an earlier holder panicked.
    fn ignore_poison(self) -> T;
}

impl<T> IgnorePoison<T> for LockResult<T> {
    #[inline(always)]
    fn ignore_poison(self) -> T {
        self.unwrap_or_else(PoisonError::into_inner)
    }
}

/// Takes such a lock.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().ignore_poison()
}
