//! What the current thread is in the middle of, and so what it may do.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use crate::mask::AtomicMask;
use crate::{EventId, EventInfo, EventMask};

thread_local! {
    // No destructor: events arrive while a thread's locals are being torn down. An OS thread-local is right
    // even for virtual threads, which keep their carrier for as long as native code is on their stack.
    static CURRENT: Cell<u16> = const { Cell::new(0) };
}

/// Events whose delivery needs more than calling each handler. All agents in this library share it: a bit that
/// another one set costs time and changes nothing.
static CAREFUL: AtomicMask = AtomicMask::new();
/// The part of `CAREFUL` that stays.
static CAREFUL_FOR_GOOD: AtomicMask = AtomicMask::new();
/// How many threads have a `PassingCare`. The lock covers writes to both masks, and nothing else.
static PASSING: Mutex<usize> = Mutex::new(0);

const SUPPRESSED_ON_REENTRY: EventMask = {
    let (mut mask, mut rest) = (EventMask::NONE, EventInfo::ALL);
    while let [info, others @ ..] = rest {
        if info.is_suppressed_on_reentry() {
            mask = mask.union(EventMask::of(info.id()));
        }
        rest = others;
    }
    mask
};

/// A state of the current thread. States nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    /// Inside the agent's own `with_jni`.
    OwnJni = 1,
    /// In an event without a `JNIEnv`. The thread may be a compiler's, where calling Java aborts the JVM.
    NoJni = 2,
    /// In a restricted event or a heap walk: only the callback-safe functions may be called.
    Restricted = 4,
    /// Under a `catch_unwind` of ours, on a thread that may not look like the JVM's.
    Catching = 8,
    /// On a thread of Rust's, attached for a while. Its panics are not ours to catch.
    Visiting = 16,
    /// On the careful path of an event that [`returns_to_frame`].
    Executing = 32,
    /// In an event after which the thread leaves its frame. Any Java method that ran first would be left instead.
    Leaving = 64,
    /// Holding the lock on the event switches, which an event that the change causes must not take again.
    Rewiring = 128,
    /// Holding a [`PassingCare`].
    Passing = 256,
    /// In `VirtualThreadUnmount`. Java that parked now would undo the state that the scheduler is about to read.
    Unmounting = 512,
    /// In `ClassFileLoadHook` or `ClassLoad`. Java that needed a class which this thread is loading would fail for good.
    Loading = 1024,
}

/// Restores the previous state when dropped.
#[derive(Debug)]
#[must_use]
pub struct ContextGuard {
    previous: u16,
    not_send: PhantomData<*const ()>,
}

impl Context {
    /// Whether the current thread is in this state.
    #[inline]
    pub fn is_current(self) -> bool {
        CURRENT.get() & self as u16 != 0
    }

    /// Puts the current thread into this state until its `Executing` ends.
    pub(crate) fn enter_for_event(self) {
        CURRENT.set(CURRENT.get() | self as u16);
    }

    /// Puts the current thread into this state.
    #[inline]
    pub fn enter(self) -> ContextGuard {
        if self == Self::OwnJni && !Self::Passing.is_current() {
            // Until now no event could be a re-entry, so none had to read the thread-local.
            take_care(SUPPRESSED_ON_REENTRY);
        }
        ContextGuard { previous: CURRENT.replace(CURRENT.get() | self as u16), not_send: PhantomData }
    }
}

impl Drop for ContextGuard {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.previous);
    }
}

/// Makes execution events enter `Executing`, for an agent that may make threads leave their frames.
pub(crate) fn follow_execution() {
    take_care(SUPPRESSED_ON_REENTRY);
}

/// Whether the JVM goes straight back to the innermost frame after `event`. After an allocation or a monitor event
/// it may call a class loader first, `FramePop` follows `MethodExit`, and `ExceptionCatch` follows `Exception`.
pub const fn returns_to_frame(event: EventId) -> bool {
    matches!(
        event,
        EventId::BREAKPOINT
            | EventId::SINGLE_STEP
            | EventId::METHOD_ENTRY
            | EventId::FIELD_ACCESS
            | EventId::FIELD_MODIFICATION
    )
}

/// Whether the current thread can be kept from running Java until it is back in its innermost frame.
pub(crate) fn can_leave_frame() -> bool {
    // `Leaving` would end with any state that was entered after `Executing`, such as that of a nested event.
    let barred = [Context::OwnJni, Context::NoJni, Context::Restricted, Context::Leaving];
    Context::Executing.is_current() && !barred.into_iter().any(Context::is_current)
}

/// Whether `event` must take the careful path.
#[inline(always)]
pub fn needs_care(event: EventId) -> bool {
    CAREFUL.load().contains(event)
}

/// Sends `events` down the careful path from now on.
#[inline]
pub fn take_care(events: EventMask) {
    if !events.without(CAREFUL_FOR_GOOD.load()).is_empty() {
        recompute_care(events, 0);
    }
}

/// While this lives, its thread's `with_jni` is guarded against re-entry as usual, but does not slow later events.
#[derive(Debug)]
#[must_use]
pub struct PassingCare {
    _state: ContextGuard,
}

impl PassingCare {
    /// Begins it on the current thread.
    pub fn begin() -> Self {
        recompute_care(EventMask::NONE, 1);
        Self { _state: Context::Passing.enter() }
    }
}

impl Drop for PassingCare {
    fn drop(&mut self) {
        recompute_care(EventMask::NONE, -1);
    }
}

#[cold]
#[inline(never)]
fn recompute_care(for_good: EventMask, passing_change: isize) {
    let mut passing = PASSING.lock().unwrap_or_else(PoisonError::into_inner);
    *passing = passing.saturating_add_signed(passing_change);
    let for_good = CAREFUL_FOR_GOOD.load().union(for_good);
    CAREFUL.store(if *passing > 0 { for_good.union(SUPPRESSED_ON_REENTRY) } else { for_good });
    CAREFUL_FOR_GOOD.store(for_good);
}
