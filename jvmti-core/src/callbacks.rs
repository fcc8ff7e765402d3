//! The callback table, with access that the compiler checks.

use std::fmt;

use crate::events::Event;
use crate::{Jvmti, sys};

/// An event that the JVM sends.
pub trait JvmEvent: Event + Sized {
    /// The callback's arguments after the environment.
    type Args: Copy + fmt::Debug + 'static;

    /// Wraps the arguments, unless one that the spec promises is null.
    ///
    /// # Safety
    /// `args` are those of a callback that is running on this thread. The event is dropped before that callback
    /// returns, and before `jvmti` is.
    #[doc(hidden)]
    unsafe fn receive(jvmti: &Jvmti, args: Self::Args) -> Option<Self>;
}

/// An event that has a slot in the callback table.
pub trait RawEvent: JvmEvent {
    /// The C function type of the event's callback.
    type Callback: Copy;

    /// The index in the table.
    const SLOT: usize;

    #[doc(hidden)]
    fn callback(table: &EventCallbacks) -> Option<Self::Callback>;

    #[doc(hidden)]
    fn callback_mut(table: &mut EventCallbacks) -> &mut Option<Self::Callback>;

    /// # Safety
    /// The arguments are what JVMTI promises the callback, and it is fit to run now.
    #[doc(hidden)]
    unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args);
}

jvmti_macros::event_callbacks!();

impl EventCallbacks {
    /// The callback of `E`, with the type that the spec gives it.
    #[inline]
    pub fn get<E: RawEvent>(&self) -> Option<E::Callback> {
        E::callback(self)
    }

    /// Sets or clears the callback of `E`.
    #[inline]
    pub fn set<E: RawEvent>(&mut self, callback: Option<E::Callback>) {
        *E::callback_mut(self) = callback;
    }
}
