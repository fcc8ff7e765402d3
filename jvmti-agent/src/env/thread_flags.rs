//! What the current thread is in the middle of, and so what it may do.

use std::cell::Cell;
use std::marker::PhantomData;

use jvmti_core::{EventId, EventMask};

thread_local! {
    // No destructor: events arrive while a thread's locals are being torn down. An OS thread-local is right
    // even for virtual threads, which keep their carrier for as long as native code is on their stack.
    static CURRENT: Cell<u32> = const { Cell::new(0) };
}

/// A state of the current thread. States nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ThreadFlag {
    /// Inside the agent's own `with_jni`.
    OwnJni = 1,
    /// In an event without a `JNIEnv`. The thread may be a compiler's, where calling Java aborts the JVM.
    NoJni = 2,
    /// In a restricted event or a heap walk: only the callback-safe functions may be called.
    Restricted = 4,
    /// In an `add_module_` function, whose Java code may be loading a class of its own.
    ChangingModule = 8,
    /// On a thread of Rust's, attached for a while. Its panics are not ours to catch.
    Attached = 16,
    /// On the slow path of an event after which the JVM goes straight back to the innermost frame.
    Executing = 32,
    /// In an event after which the thread leaves its frame. Any Java method that ran first would be left instead.
    Leaving = 64,
    /// Holding the lock on the event switches, which an event that the change causes must not take again.
    UpdatingModes = 128,
    /// Holding a `SlowPathGuard`.
    Guarded = 256,
    /// In `VirtualThreadUnmount`. Java that parked now would undo the state that the scheduler is about to read.
    Unmounting = 512,
    /// In an event that loading a class can cause. Java that needed a class which this thread is loading would fail for good.
    Loading = 1024,
    /// In an event for the lock that JDK 8 takes before a collection, which may be in the middle of an allocation.
    Collecting = 2048,
    /// In C's `exit`. The JVM may not know the thread, or may be in the middle of its own work on it.
    Exiting = 4096,
    /// In `ClassPrepare`, which a redefinition can cause.
    Linking = 8192,
    /// In an event that must not return with an exception, so that a stop would arrive later or never.
    DefersStop = 16384,
    /// In `MonitorWaited`. The thread is still in its wait, and Java that took a lock or waited would disturb that.
    Waking = 32768,
    /// In a call that allocates while other threads wait for it, or between a check and what that was for.
    Allocating = 65536,
    /// In `ResourceExhausted`, where the thread may hold a lock that the list of all classes needs.
    Exhausted = 131072,
}

/// Restores the previous state when dropped.
#[derive(Debug)]
#[must_use]
pub(crate) struct FlagGuard {
    previous: u32,
    not_send: PhantomData<*const ()>,
}

impl ThreadFlag {
    /// Whether the current thread is in this state.
    #[inline]
    pub(crate) fn is_current(self) -> bool {
        CURRENT.get() & self as u32 != 0
    }

    /// Puts the current thread into this state until its event ends.
    pub(crate) fn enter_for_event(self) {
        CURRENT.set(CURRENT.get() | self as u32);
    }

    /// Puts the current thread into this state.
    #[inline]
    pub(crate) fn enter(self) -> FlagGuard {
        FlagGuard { previous: CURRENT.replace(CURRENT.get() | self as u32), not_send: PhantomData }
    }
}

/// Tells the system's threads apart while they live, also as their locals are torn down.
pub(crate) fn thread_address() -> usize {
    CURRENT.with(|own| std::ptr::from_ref(own).addr())
}

/// Whether `event` must not return with an exception.
#[inline(always)]
pub(crate) const fn defers_stop(event: EventId) -> bool {
    EventMask::RESENDS_STOP.contains(event) || EventMask::DROPS_STOP.contains(event)
}

/// Begins an event, with its state if it has one. An outer event's `Executing` says nothing of this one's frame.
#[inline]
pub(crate) fn enter_event(flag: Option<ThreadFlag>, defers_stop: bool) -> FlagGuard {
    let own =
        flag.map_or(0, |flag| flag as u32) | if defers_stop { ThreadFlag::DefersStop as u32 } else { 0 };
    let flags = CURRENT.get() & !(ThreadFlag::Executing as u32) | own;
    FlagGuard { previous: CURRENT.replace(flags), not_send: PhantomData }
}

impl Drop for FlagGuard {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.previous);
    }
}

/// Whether the current thread can be kept from running Java until it is back in its innermost frame.
pub(crate) fn can_leave_frame() -> bool {
    // `Leaving` would end with any state that was entered after `Executing`, such as that of a nested event.
    let barred = [ThreadFlag::OwnJni, ThreadFlag::NoJni, ThreadFlag::Restricted, ThreadFlag::Leaving];
    ThreadFlag::Executing.is_current() && !barred.into_iter().any(ThreadFlag::is_current)
}
