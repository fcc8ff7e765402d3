//! Decides when a delivery must do more than call each handler.
//!
//! All agents in this library share the masks: a bit that another one set costs time and changes nothing.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jvmti_core::__private::AtomicMask;
use jvmti_core::__private::IgnorePoison;

use super::thread_flags::{FlagGuard, ThreadFlag};
use crate::{EventId, EventMask, sys};

/// The events for which [`is_needed`] may hold.
static POSSIBLE: AtomicMask = AtomicMask::new();
/// Those for which it does.
static REQUIRED: AtomicMask = AtomicMask::new();
/// The part of `POSSIBLE` that stays when the last guard goes.
static LASTING: AtomicMask = AtomicMask::new();
/// How many threads have a [`SlowPathGuard`]. The lock covers writes to the masks, and nothing else.
static GUARDS: Mutex<usize> = Mutex::new(0);

/// How many `with_jni` are running, by a hash of their `JNIEnv`. Threads that share an entry only take the slow path
/// more often. A thread-local would cost each event a call, in a library that is loaded at run time.
static SCOPES: [Scopes; 128] = [const { Scopes(AtomicUsize::new(0)) }; 128];

/// Each has a cache line, so that one thread's `with_jni` does not slow another's events.
#[repr(align(64))]
struct Scopes(AtomicUsize);

/// Whether [`is_needed`] may hold. It is one load, and all that an agent without JNI pays.
#[inline(always)]
pub(crate) fn is_possible(event: EventId) -> bool {
    POSSIBLE.load().contains(event)
}

/// Whether this delivery must ask each handler if it is off, `manual` or re-entered, and then go on to subscribers.
/// `jni` is the event's, or null.
#[inline(always)]
pub(crate) fn is_needed(event: EventId, jni: *mut sys::JNIEnv) -> bool {
    is_possible(event)
        && (REQUIRED.load().contains(event) || jni.is_null() || scopes_of(jni).load(Relaxed) != 0)
}

#[inline(always)]
fn scopes_of(jni: *mut sys::JNIEnv) -> &'static AtomicUsize {
    let hash = (jni.addr() as u32).wrapping_mul(0x9e37_79b9);
    &SCOPES[(hash >> (u32::BITS - SCOPES.len().ilog2())) as usize].0
}

/// Sends `events` down the slow path from now on.
#[inline]
pub(crate) fn require(events: EventMask) {
    if !events.without(REQUIRED.load()).is_empty() {
        update(events, events, 0);
    }
}

/// Makes execution events enter `Executing`, for an agent that may stop threads or make them leave their frames.
pub(crate) fn follow_execution() {
    require(EventMask::SUPPRESSED_ON_REENTRY);
}

/// Marks the current thread as inside `with_jni`. Until the first call no event could be a re-entry.
#[inline]
pub(crate) fn enter_own_jni(jni: *mut sys::JNIEnv) -> OwnJni {
    if !EventMask::SUPPRESSED_ON_REENTRY.without(LASTING.load()).is_empty()
        && !ThreadFlag::Guarded.is_current()
    {
        update(EventMask::NONE, EventMask::SUPPRESSED_ON_REENTRY, 0);
    }
    let scopes = scopes_of(jni);
    scopes.fetch_add(1, Relaxed);
    OwnJni { scopes, _flag: ThreadFlag::OwnJni.enter() }
}

/// While this lives, its thread is inside `with_jni`.
#[must_use]
pub(crate) struct OwnJni {
    scopes: &'static AtomicUsize,
    _flag: FlagGuard,
}

impl Drop for OwnJni {
    #[inline]
    fn drop(&mut self) {
        self.scopes.fetch_sub(1, Relaxed);
    }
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
