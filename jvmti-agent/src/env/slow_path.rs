//! Decides when a delivery must do more than call each handler.
//!
//! All agents in this library share the masks: a bit that another one set costs time and changes nothing.

use std::sync::Mutex;

use jvmti_core::__private::AtomicMask;
use jvmti_core::__private::IgnorePoison;

use super::thread_flags::{FlagGuard, ThreadFlag};
use crate::{EventId, EventMask};

/// The events for which [`is_needed`] may hold.
static POSSIBLE: AtomicMask = AtomicMask::new();
/// Those for which it does.
static REQUIRED: AtomicMask = AtomicMask::new();
/// The part of `POSSIBLE` that stays when the last guard goes.
static LASTING: AtomicMask = AtomicMask::new();
/// How many threads have a [`SlowPathGuard`]. The lock covers writes to the masks, and nothing else.
static GUARDS: Mutex<usize> = Mutex::new(0);

/// Whether [`is_needed`] has to be asked. It is one load, and all that the fast path pays.
#[inline(always)]
pub(crate) fn is_possible(event: EventId) -> bool {
    POSSIBLE.load().contains(event)
}

/// Whether this delivery must ask each handler if it is off, `manual` or re-entered, and then go on to subscribers.
#[inline(always)]
pub(crate) fn is_needed(event: EventId) -> bool {
    is_possible(event) && (REQUIRED.load().contains(event) || ThreadFlag::OwnJni.is_current())
}

/// Sends `events` down the slow path from now on.
#[inline]
pub(crate) fn require(events: EventMask) {
    if !events.without(REQUIRED.load()).is_empty() {
        update(events, events, 0);
    }
}

/// Makes execution events enter `Executing`, for an agent that may make threads leave their frames.
pub(crate) fn follow_execution() {
    require(EventMask::SUPPRESSED_ON_REENTRY);
}

/// Marks the current thread as inside `with_jni`. Until the first call no event could be a re-entry.
#[inline]
pub(crate) fn enter_own_jni() -> FlagGuard {
    if !EventMask::SUPPRESSED_ON_REENTRY.without(LASTING.load()).is_empty()
        && !ThreadFlag::Guarded.is_current()
    {
        update(EventMask::NONE, EventMask::SUPPRESSED_ON_REENTRY, 0);
    }
    ThreadFlag::OwnJni.enter()
}

/// While this lives, its thread's `with_jni` is guarded against re-entry as usual, but does not slow later events.
#[derive(Debug)]
#[must_use]
pub(crate) struct SlowPathGuard {
    _state: FlagGuard,
}

impl SlowPathGuard {
    /// Begins it on the current thread.
    pub(crate) fn begin() -> Self {
        update(EventMask::NONE, EventMask::NONE, 1);
        Self { _state: ThreadFlag::Guarded.enter() }
    }
}

impl Drop for SlowPathGuard {
    fn drop(&mut self) {
        update(EventMask::NONE, EventMask::NONE, -1);
    }
}

#[cold]
#[inline(never)]
fn update(required: EventMask, lasting: EventMask, more_guards: isize) {
    let mut guards = GUARDS.lock().ignore_poison();
    *guards = guards.saturating_add_signed(more_guards);
    let lasting = LASTING.load().union(lasting);
    POSSIBLE.store(if *guards > 0 { lasting.union(EventMask::SUPPRESSED_ON_REENTRY) } else { lasting });
    LASTING.store(lasting);
    REQUIRED.store(REQUIRED.load().union(required));
}
