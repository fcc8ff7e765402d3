//! Callbacks, replay, breakpoints, watches and frame pops: what the event handler keeps.

use super::arguments::{Class, Thread};
use super::environment::Environment;
use super::{Request, Status, Vm};
use crate::{ErrorCode, EventId, FieldId, Frame, MethodId, sys};

impl<V: Vm> Environment<V> {
    /// # Safety
    /// The arguments are an agent's to SetEventCallbacks.
    pub(super) unsafe fn set_callbacks(
        &self,
        table: *const sys::jvmtiEventCallbacks,
        size: sys::jint,
    ) -> Status {
        // SAFETY: JVMTI asks of the agent what the handler asks of us.
        unsafe { self.events().set_event_callbacks(self.id(), table, size) }
    }

    pub(super) fn generate_events(&self, event: EventId) -> Status {
        // SAFETY: a `Vm` vouches for the code that it lists.
        unsafe { self.events().generate_events(self.id(), event) }
    }

    pub(super) fn set_breakpoint(&self, method: MethodId, location: sys::jlocation) -> Status {
        self.add(breakpoint(method, location)?)
    }

    pub(super) fn clear_breakpoint(&self, method: MethodId, location: sys::jlocation) -> Status {
        self.remove(breakpoint(method, location)?)
    }

    pub(super) fn watch_access(&self, _: Class, field: FieldId) -> Status {
        self.add(Request::FieldAccess(field))
    }

    pub(super) fn unwatch_access(&self, _: Class, field: FieldId) -> Status {
        self.remove(Request::FieldAccess(field))
    }

    pub(super) fn watch_modification(&self, _: Class, field: FieldId) -> Status {
        self.add(Request::FieldModification(field))
    }

    pub(super) fn unwatch_modification(&self, _: Class, field: FieldId) -> Status {
        self.remove(Request::FieldModification(field))
    }

    pub(super) fn notify_frame_pop(&self, thread: Thread, depth: sys::jint) -> Status {
        let thread = self.live(thread)?;
        if self.frame(thread, depth)?.location() < 0 {
            return Err(ErrorCode::OPAQUE_FRAME);
        }
        self.events().notify_frame_pop(self.id(), thread, depth as usize)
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
