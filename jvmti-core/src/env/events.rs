//! Switching events on and off.

use std::sync::atomic::Ordering;

use jni::objects::JThread;

use super::Jvmti;
use crate::{Capabilities, EventId, Phase, Result, sys};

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
        // HotSpot starts stepping only if the event comes on in the live phase. Enabled at load, it comes on
        // earlier whenever another event gives a thread its JVMTI state during start-up, and is then never sent.
        if event == EventId::SINGLE_STEP
            && thread.is_null()
            && self.phase().is_ok_and(|phase| phase == Phase::ONLOAD)
            && self.capabilities()?.contains(Capabilities::GENERATE_SINGLE_STEP_EVENTS)
        {
            self.0.steps_deferred.store(on, Ordering::Release);
            return Ok(());
        }
        let mode = if on { sys::JVMTI_ENABLE } else { sys::JVMTI_DISABLE };
        // SAFETY: the JVM checks the event and that the reference is a thread.
        unsafe { call!(self, SetEventNotificationMode, mode, event.as_raw(), thread) }
    }
}
