//! Changes classes and the class path without the deadlock that would be the agent's own fault.
//!
//! Such a change holds a lock while it, or a cell inside it, waits for one of Java's. So no other thread, whose event
//! may have come with that lock held, waits to make one.

use std::cell::Cell;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

static TURN: Mutex<()> = Mutex::new(());

thread_local! {
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

/// Runs `f`, unless another thread stays in here for long.
pub(crate) fn alone<R>(f: impl FnOnce() -> R) -> Option<R> {
    if HAS_TURN.get() {
        return Some(f());
    }
    let _turn =
        (0..100).find_map(|_| TURN.try_lock().inspect_err(|_| sleep(Duration::from_millis(2))).ok())?;
    HAS_TURN.set(true);
    let result = f();
    HAS_TURN.set(false);
    Some(result)
}
