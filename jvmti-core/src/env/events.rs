//! Switching events on and off.

use jni::objects::JThread;

use super::Jvmti;
use crate::{EventId, Result, sys};

impl Jvmti {
    /// Turns on an event that has a `manual` handler, for one thread or for all.
    pub fn enable_event(&self, event: EventId, thread: Option<&JThread<'_>>) -> Result<()> {
        self.set_notification(true, event, thread.map_or(std::ptr::null_mut(), |thread| thread.as_raw()))
    }

    /// Undoes [`enable_event`](Self::enable_event). Handlers that are running are not waited for.
    pub fn disable_event(&self, event: EventId, thread: Option<&JThread<'_>>) -> Result<()> {
        self.set_notification(false, event, thread.map_or(std::ptr::null_mut(), |thread| thread.as_raw()))
    }

    /// `thread` is null or a valid reference.
    pub(super) fn set_notification(&self, on: bool, event: EventId, thread: sys::jthread) -> Result<()> {
        let mode = if on { sys::JVMTI_ENABLE } else { sys::JVMTI_DISABLE };
        // SAFETY: the JVM checks the event and that the reference is a thread.
        unsafe { call!(self, SetEventNotificationMode, mode, event.as_raw(), thread) }
    }
}
