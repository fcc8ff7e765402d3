//! Waiting for a thread that may have been suspended, and so may never answer.

use std::thread;
use std::time::{Duration, Instant};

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

/// Waits for up to a second.
pub(crate) fn wait_briefly(mut is_done: impl FnMut() -> bool) -> bool {
    wait_until(Duration::from_secs(1), &mut is_done)
}
