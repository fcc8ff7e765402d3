//! Field watches.

use jni::objects::JClass;
use jvmti_core::__private::Target;

use crate::env::requests::Request;
use crate::env::thread_flags::ThreadFlag;
use crate::env::{Jvmti, slow_path};
use crate::{Error, ErrorCode, EventId, EventMask, FieldId, Result, VmKind};

impl Jvmti {
    /// Asks for a `FieldAccess` event whenever the field is read. Each [component](crate::Load::component) has its
    /// own watches.
    ///
    /// HotSpot crashes if JNI uses a watched field under a compiled frame, and the JDK's native code uses the JDK's
    /// fields. So those are refused, unless the agent was loaded at start-up with a handler for the event that is not
    /// `manual`. That keeps all threads in the interpreter.
    pub fn set_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.admit_watch(class, field, EventId::FIELD_ACCESS)?;
        self.watch(class, field, Request::AccessWatch, true)
    }

    /// Asks for a `FieldModification` event whenever the field is written. The JDK's fields are refused as by
    /// [`set_field_access_watch`](Self::set_field_access_watch).
    pub fn set_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.admit_watch(class, field, EventId::FIELD_MODIFICATION)?;
        self.watch(class, field, Request::ModificationWatch, true)
    }

    /// As [`set_field_access_watch`](Self::set_field_access_watch), for any of the JDK's fields.
    ///
    /// # Safety
    /// Nothing reads the field through JNI while its thread's innermost frame is compiled. This crate itself reads
    /// fields of `Class`, `ClassLoader`, `VirtualThread` and `Throwable`.
    pub unsafe fn set_field_access_watch_unchecked(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::AccessWatch, true)
    }

    /// As [`set_field_modification_watch`](Self::set_field_modification_watch), for any of the JDK's fields.
    ///
    /// # Safety
    /// Nothing writes the field through JNI while its thread's innermost frame is compiled.
    pub unsafe fn set_field_modification_watch_unchecked(
        &self,
        class: &JClass<'_>,
        field: FieldId,
    ) -> Result<()> {
        self.watch(class, field, Request::ModificationWatch, true)
    }

    /// Undoes [`set_field_access_watch`](Self::set_field_access_watch).
    pub fn clear_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::AccessWatch, false)
    }

    /// Undoes [`set_field_modification_watch`](Self::set_field_modification_watch).
    pub fn clear_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::ModificationWatch, false)
    }

    /// Call this before reading a field through JNI. HotSpot takes the innermost frame for an interpreted one when it
    /// reports that for a watched field, and crashes on a compiled one.
    pub(crate) fn admit_field_read(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        let is_alike = |request: &Request| matches!(*request, Request::AccessWatch(_, id) if id == field);
        if ThreadFlag::Executing.is_current()
            || !self.may_be_compiled()
            || !self.requests().keys().any(is_alike)
        {
            return Ok(());
        }
        let request = Request::AccessWatch(self.holder_key(class, field)?, field);
        if self.requests().contains_key(&request) {
            let message = "the field is watched, so it can be read only in `FieldAccess`, or while that is on for all threads";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        Ok(())
    }

    fn may_be_compiled(&self) -> bool {
        self.vm_kind() == VmKind::HotSpot && !self.0.modes.router.is_on(EventId::FIELD_ACCESS, Target::Global)
    }

    fn admit_watch(&self, class: &JClass<'_>, field: FieldId, event: EventId) -> Result<()> {
        if self.vm_kind() != VmKind::HotSpot || self.is_on_for_good(event) {
            return Ok(());
        }
        if self.with_holder(class, field, &|holder| self.is_jdk_class(holder))?? {
            let name = self.field_name(class, field)?;
            let message = format_args!(
                "`{name}` is a field of the JDK, whose native code may use it under a compiled frame; \
                 load the agent at start-up, with a handler for {event} that is not `manual`"
            );
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        Ok(())
    }

    /// Whether the event has been on for all threads since the JVM started, and stays on until the watches are cleared.
    fn is_on_for_good(&self, event: EventId) -> bool {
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
