//! Waiting for a thread that may have been suspended, and so may never answer.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) const BRIEFLY: Duration = Duration::from_secs(1);

/// Says whether `is_done` came to hold. It is asked less often as time goes on, and once more when that is up.
pub(crate) fn wait_until(patience: Duration, is_done: &mut dyn FnMut() -> bool) -> bool {
    let (start, mut waited) = (Instant::now(), Duration::ZERO);
    while !is_done() {
        if waited >= patience {
            return false;
        }
        thread::sleep((waited / 16).max(Duration::from_millis(1)));
        waited = start.elapsed();
    }
    true
}

pub(crate) fn wait_briefly(mut is_done: impl FnMut() -> bool) -> bool {
    wait_until(BRIEFLY, &mut is_done)
}

/// Takes the lock, poisoned or not, if it comes free in time.
pub(crate) fn lock_within<T>(patience: Duration, mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    let mut held = None;
    wait_until(patience, &mut || {
        held = match mutex.try_lock() {
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            other => other.ok(),
        };
        held.is_some()
    });
    held
}
