//! Callbacks, notification modes, replay, breakpoints, watches and frame pops: what the event handler keeps.

use std::ptr;

use super::Environment;
use super::results::count;
use super::{ExtensionEvent, Reference, Request, Status, Vm};
use crate::{ErrorCode, EventId, FieldId, Frame, MethodId, sys};

#[allow(missing_docs, reason = "each is the JVMTI function of its name")]
impl<V: Vm> Environment<V> {
    /// # Safety
    /// As for [`Vm::set_event_callbacks`].
    pub unsafe fn set_event_callbacks(&self, table: *const sys::jvmtiEventCallbacks, size: usize) -> Status {
        // SAFETY: JVMTI asks of the agent what the handler asks of us.
        unsafe { self.events().set_event_callbacks(self.id(), table, count(size)?) }
    }

    pub fn set_event_notification_mode(
        &self,
        mode: sys::jvmtiEventMode,
        event: EventId,
        thread: Option<Reference<'_>>,
    ) -> Status {
        let thread = thread.map_or(ptr::null_mut(), Reference::as_raw);
        // SAFETY: a `Reference` is one of the VM's, and valid on this thread.
        unsafe { self.events().set_event_notification_mode(self.id(), mode, event, thread) }
    }

    pub fn generate_events(&self, event: EventId) -> Status {
        // SAFETY: a `Vm` vouches for the code that it lists.
        unsafe { self.events().generate_events(self.id(), event) }
    }

    pub fn get_extension_events(&self) -> Status<Vec<ExtensionEvent>> {
        Ok(self.events().extension_events().copied().collect())
    }

    /// # Safety
    /// As for [`Vm::set_extension_event_callback`].
    pub unsafe fn set_extension_event_callback(
        &self,
        index: sys::jint,
        callback: Option<sys::jvmtiExtensionEvent>,
    ) -> Status {
        let event = EventId::from_raw(index.cast_unsigned());
        // SAFETY: JVMTI asks of the agent what the handler asks of us.
        unsafe { self.events().set_extension_event_callback(self.id(), event, callback) }
    }

    pub fn set_breakpoint(&self, method: MethodId, location: sys::jlocation) -> Status {
        self.add(breakpoint(method, location)?)
    }

    pub fn clear_breakpoint(&self, method: MethodId, location: sys::jlocation) -> Status {
        self.remove(breakpoint(method, location)?)
    }

    pub fn set_field_access_watch(&self, _: Reference<'_>, field: FieldId) -> Status {
        self.add(Request::FieldAccess(field))
    }

    pub fn clear_field_access_watch(&self, _: Reference<'_>, field: FieldId) -> Status {
        self.remove(Request::FieldAccess(field))
    }

    pub fn set_field_modification_watch(&self, _: Reference<'_>, field: FieldId) -> Status {
        self.add(Request::FieldModification(field))
    }

    pub fn clear_field_modification_watch(&self, _: Reference<'_>, field: FieldId) -> Status {
        self.remove(Request::FieldModification(field))
    }

    pub fn notify_frame_pop(&self, thread: Option<Reference<'_>>, depth: usize) -> Status {
        let (_, location) = self.vm().get_frame_location(self, thread, depth)?;
        if location < 0 {
            return Err(ErrorCode::OPAQUE_FRAME);
        }
        self.events().notify_frame_pop(self.id(), self.live_thread(thread)?, depth)
    }

    pub fn clear_all_frame_pops(&self, thread: Option<Reference<'_>>) -> Status {
        self.events().clear_frame_pops(self.id(), self.live_thread(thread)?)
    }

    fn add(&self, request: Request) -> Status {
        self.vm().check_request(request)?;
        self.events().add_request(self.id(), request)
    }

    fn remove(&self, request: Request) -> Status {
        self.vm().check_request(request)?;
        self.events().remove_request(self.id(), request)
    }
}

fn breakpoint(method: MethodId, location: sys::jlocation) -> Status<Request> {
    (location >= 0)
        .then(|| Request::Breakpoint(Frame::new(method, location)))
        .ok_or(ErrorCode::INVALID_LOCATION)
}
