//! Field watches as the JVM has them, and reading a field that may be watched.

use std::sync::{Mutex, MutexGuard};

use jni::objects::{JClass, JThread};
use jvmti_core::__private::IgnorePoison;

use crate::env::polling::wait_briefly;
use crate::env::requests::Request;
use crate::env::thread_flags::ThreadFlag;
use crate::env::{Jvmti, slow_path};
use crate::{Error, ErrorCode, EventId, EventMask, FieldId, Result, VmKind};

#[derive(Clone, Copy, PartialEq)]
enum FieldUse {
    Read(FieldId),
    /// The JVM may still have this watch, or else any, though it is no longer among the requests.
    Clearing(Option<Request>),
}

/// The last number that was given out, and the uses with their numbers. Never held over a call to the JVM.
fn field_uses() -> MutexGuard<'static, (u64, Vec<(u64, FieldUse)>)> {
    static USES: Mutex<(u64, Vec<(u64, FieldUse)>)> = Mutex::new((0, Vec::new()));
    USES.lock().ignore_poison()
}

/// A use that goes when this is dropped.
#[must_use]
pub(crate) struct FieldGuard(u64);

impl FieldGuard {
    fn new(used: FieldUse) -> Self {
        let (last, uses) = &mut *field_uses();
        *last += 1;
        uses.push((*last, used));
        Self(*last)
    }

    /// Hold it from before the request is removed until the JVM has cleared the watch.
    pub(super) fn clearing(request: Option<Request>) -> Self {
        Self::new(FieldUse::Clearing(request))
    }
}

impl Drop for FieldGuard {
    fn drop(&mut self) {
        field_uses().1.retain(|&(number, _)| number != self.0);
    }
}

/// Waits for the reads that began before a watch was among the requests.
fn await_reads(field: FieldId) -> Result<()> {
    let last = field_uses().0;
    let is_earlier = |&(number, used): &(u64, FieldUse)| number <= last && used == FieldUse::Read(field);
    wait_briefly(|| !field_uses().1.iter().any(is_earlier))
        .then_some(())
        .ok_or_else(|| Error::msg("cannot watch the field while another thread stays in a read of it"))
}

impl Jvmti {
    /// Hold the result while reading a field through JNI. HotSpot takes the innermost frame for an interpreted one when
    /// it reports that for a watched field, and crashes on a compiled one.
    pub(crate) fn admit_field_read(&self, class: &JClass<'_>, field: FieldId) -> Result<Option<FieldGuard>> {
        if ThreadFlag::Executing.is_current() || !self.may_be_compiled() {
            return Ok(None);
        }
        let reading = FieldGuard::new(FieldUse::Read(field));
        let is_alike = |request: &Request| matches!(*request, Request::AccessWatch(_, id) if id == field);
        if self.has_watch(&is_alike) && self.frame_count(&JThread::null())? > 0 {
            let own = Request::AccessWatch(self.holder_key(class, field)?, field);
            if self.has_watch(&|request| *request == own) {
                let message = "the field is watched, so it can be read only in `FieldAccess`, or by an agent that has had that on from the start";
                return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
            }
        }
        Ok(Some(reading))
    }

    /// The requests come first, since a watch goes from there to being cleared.
    fn has_watch(&self, is_it: &dyn Fn(&Request) -> bool) -> bool {
        let is_clearing = |(_, used): &(u64, FieldUse)| matches!(used, FieldUse::Clearing(one) if one.as_ref().is_none_or(is_it));
        let is_listed = self.requests().keys().any(is_it);
        is_listed || field_uses().1.iter().any(is_clearing)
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
        let _clearing = (!on).then(|| FieldGuard::clearing(Some(request)));
        let (class, id, field) = (class.as_raw(), field, field.as_raw());
        // SAFETY: the field is the class's.
        let switch = |on: bool| unsafe {
            match (matches!(request, Request::AccessWatch(..)), on) {
                (true, true) => await_reads(id).and_then(|()| call!(self, SetFieldAccessWatch, class, field)),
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
