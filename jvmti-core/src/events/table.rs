//! Access to the callback table that the compiler checks.

use std::fmt;

use super::id::{EventId, EventInfo};
use crate::{EventCallbacks, sys};

/// Only the macros implement the traits that require this.
pub trait Sealed {}

/// A type that stands for an event.
pub trait Event: Sealed + 'static {
    /// The facts about the event.
    const INFO: &'static EventInfo;

    /// The event's number.
    const ID: EventId = Self::INFO.id();
}

/// An event that the JVM sends.
pub trait JvmEvent: Event {
    /// The callback's arguments after the environment.
    type Args: Copy + fmt::Debug + 'static;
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
