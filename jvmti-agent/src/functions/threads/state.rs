//! The state of a thread.

use std::fmt;

use crate::sys;

/// What a thread is doing. It displays as the `Thread.State` that it stands for, such as `TIMED_WAITING`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadState(sys::jint);

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident = $bit:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(self) -> bool {
            self.0 & sys::$bit != 0
        }
    )*};
}

impl ThreadState {
    pub(crate) fn from_raw(bits: sys::jint) -> Self {
        Self(bits)
    }

    #[cfg(feature = "sampling")]
    #[allow(dead_code, reason = "not every platform has a sampler")]
    pub(crate) fn running(is_in_native: bool) -> Self {
        let native = if is_in_native { sys::JVMTI_THREAD_STATE_IN_NATIVE } else { 0 };
        Self(sys::JVMTI_THREAD_STATE_ALIVE | sys::JVMTI_THREAD_STATE_RUNNABLE | native)
    }

    /// The `JVMTI_THREAD_STATE_` bits.
    pub fn as_raw(self) -> i32 {
        self.0
    }

    flags! {
        /// Whether it has started and not ended.
        is_alive = JVMTI_THREAD_STATE_ALIVE,
        /// Whether it has ended.
        is_terminated = JVMTI_THREAD_STATE_TERMINATED,
        /// Whether it can run, unless it is suspended.
        is_runnable = JVMTI_THREAD_STATE_RUNNABLE,
        /// Whether it waits to enter a monitor.
        is_blocked = JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER,
        /// Whether it sleeps, is parked or is in `Object.wait`.
        is_waiting = JVMTI_THREAD_STATE_WAITING,
        /// Whether it waits, for a limited time.
        is_waiting_with_timeout = JVMTI_THREAD_STATE_WAITING_WITH_TIMEOUT,
        /// Whether it is in `Thread.sleep`.
        is_sleeping = JVMTI_THREAD_STATE_SLEEPING,
        /// Whether it is in `Object.wait`.
        is_in_object_wait = JVMTI_THREAD_STATE_IN_OBJECT_WAIT,
        /// Whether it is in `LockSupport.park`.
        is_parked = JVMTI_THREAD_STATE_PARKED,
        /// Whether it is suspended.
        is_suspended = JVMTI_THREAD_STATE_SUSPENDED,
        /// Whether its interrupt status is set.
        is_interrupted = JVMTI_THREAD_STATE_INTERRUPTED,
        /// Whether it runs native code, such as a handler.
        is_in_native = JVMTI_THREAD_STATE_IN_NATIVE,
    }
}

impl fmt::Display for ThreadState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match *self {
            state if state.is_terminated() => "TERMINATED",
            state if !state.is_alive() => "NEW",
            state if state.is_blocked() => "BLOCKED",
            state if state.is_waiting_with_timeout() => "TIMED_WAITING",
            state if state.is_waiting() => "WAITING",
            _ => "RUNNABLE",
        })
    }
}

impl fmt::Debug for ThreadState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ThreadState({self}, {:#x})", self.0)
    }
}
