//! Field watches as the JVM has them, and reading a field that may be watched.

use jni::objects::{JClass, JThread};

use crate::env::requests::Request;
use crate::env::thread_flags::ThreadFlag;
use crate::env::{Jvmti, slow_path};
use crate::{Error, ErrorCode, EventId, EventMask, FieldId, Result, VmKind};

impl Jvmti {
    /// Call this before reading a field through JNI. HotSpot takes the innermost frame for an interpreted one when it
    /// reports that for a watched field, and crashes on a compiled one.
    pub(crate) fn admit_field_read(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        let is_alike = |request: &Request| matches!(*request, Request::AccessWatch(_, id) if id == field);
        if ThreadFlag::Executing.is_current()
            || !self.may_be_compiled()
            || !self.requests().keys().any(is_alike)
            || self.frame_count(&JThread::null())? == 0
        {
            return Ok(());
        }
        let request = Request::AccessWatch(self.holder_key(class, field)?, field);
        if self.requests().contains_key(&request) {
            let message = "the field is watched, so it can be read only in `FieldAccess`, or by an agent that has had that on from the start";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        Ok(())
    }

    /// A frame that was compiled when the event was turned on stays so until the thread returns to it.
    fn may_be_compiled(&self) -> bool {
        self.vm_kind() == VmKind::HotSpot && !self.is_on_for_good(EventId::FIELD_ACCESS)
    }

    /// Whether the event has been on for all threads since the JVM started, and stays on until the watches are cleared.
    pub(crate) fn is_on_for_good(&self, event: EventId) -> bool {
        let (modes, mut is_on) = (&self.0.modes, false);
        modes.router.for_each(event, || None, |subscriber| is_on |= subscriber.id == modes.always);
        is_on && !self.0.is_attached
    }

    pub(crate) fn watch(
        &self,
        class: &JClass<'_>,
        field: FieldId,
        kind: fn(i32, FieldId) -> Request,
        on: bool,
    ) -> Result<()> {
        // Two classes may have the same id for a field.
        let request = kind(self.holder_key(class, field)?, field);
        if on && matches!(request, Request::AccessWatch(..)) && self.may_be_compiled() {
            // Only the slow path shows that a thread is in the event.
            slow_path::require(EventMask::of(EventId::FIELD_ACCESS));
        }
        let (class, field) = (class.as_raw(), field.as_raw());
        // SAFETY: the field is the class's.
        let switch = |on: bool| unsafe {
            match (matches!(request, Request::AccessWatch(..)), on) {
                (true, true) => call!(self, SetFieldAccessWatch, class, field),
                (true, false) => call!(self, ClearFieldAccessWatch, class, field),
                (false, true) => call!(self, SetFieldModificationWatch, class, field),
                (false, false) => call!(self, ClearFieldModificationWatch, class, field),
            }
        };
        match on {
            true => self.add_request(request, &|| switch(true)),
            false => self.remove_request(request, &|_| switch(false), &|| switch(true)),
        }
    }
}
