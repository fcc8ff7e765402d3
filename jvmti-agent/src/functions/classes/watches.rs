//! Setting field watches, but none that JNI would meet under a compiled frame, where HotSpot crashes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jni::objects::JClass;

use super::watched::FieldGuard;
use crate::env::requests::Request;
use crate::{Error, ErrorCode, EventId, FieldId, Jvmti, Result, VmKind};

type Kind = fn(i32, FieldId) -> Request;

/// Whether this library has ever watched a field that `is_kept_by_jdk` accepts.
static HAS_INTERNAL_WATCH: AtomicBool = AtomicBool::new(false);

pub(crate) const UNWATCHABLE: &str = "has the offset of a static field of another type, so HotSpot would abort at a watched write through null";

/// The fields that this crate reads through JNI with no way to refuse, by class; `None` is all of them. An event may
/// still be under a compiled frame when the watches are set, and there HotSpot crashes on such a read.
pub(crate) const READ_BY_US: [(&str, Option<&[&str]>); 8] = [
    ("java.lang.Class", None),
    ("java.lang.ClassLoader", Some(&["nameAndId", "unnamedModule"])),
    ("java.lang.Thread", Some(&["eetop", "tid"])),
    ("java.lang.Throwable", Some(&["detailMessage"])),
    ("java.lang.VirtualThread", Some(&["runContinuation"])),
    ("java.lang.reflect.Parameter", Some(&["modifiers", "name"])),
    ("jdk.internal.misc.Unsafe", Some(&["theUnsafe"])),
    ("sun.misc.Unsafe", Some(&["theUnsafe"])),
];

impl Jvmti {
    /// Asks for a `FieldAccess` event whenever the field is read. Each [component](crate::Load::component) has its
    /// own watches.
    ///
    /// HotSpot crashes if JNI uses a watched field under a compiled frame. So once an agent has taken the capability at
    /// start-up, the JVM calls all native methods through the interpreter, which adds about 10 ns to each call.
    ///
    /// An event can still come under a compiled frame, and this crate reads some of the JDK's fields there. So those are
    /// refused, unless the agent was loaded at start-up with a handler for the event that is not `manual`. That keeps
    /// all threads in the interpreter. From JDK 24 on, the few that this crate reads are refused even then: a virtual thread
    /// gets its monitor events under a compiled frame regardless.
    pub fn set_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.set_guarded_watch(class, field, Request::AccessWatch)
    }

    /// Asks for a `FieldModification` event whenever the field is written. The JDK's fields are refused as by
    /// [`set_field_access_watch`](Self::set_field_access_watch).
    ///
    /// HotSpot sends the event before it notices a null object, and then names the static field at the same offset, or
    /// none. It aborts if an `int` or a smaller type meets another type there, so such a field is refused. Those are
    /// more than about 100 bytes into an object.
    pub fn set_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        if self.vm_kind() == VmKind::HotSpot
            && self.with_holder(class, field, &|holder| self.unwatchable_fields(holder))??.contains(&field)
        {
            let message = format_args!("`{}` {UNWATCHABLE}", self.field_name(class, field)?);
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, message));
        }
        self.set_guarded_watch(class, field, Request::ModificationWatch)
    }

    /// As [`set_field_access_watch`](Self::set_field_access_watch), for any of the JDK's fields.
    ///
    /// # Safety
    /// Nothing reads the field through JNI while its thread's innermost frame is compiled. This crate itself reads
    /// fields of `Class`, `ClassLoader`, `VirtualThread` and `Throwable`.
    pub unsafe fn set_field_access_watch_unchecked(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.set_watch(class, field, Request::AccessWatch)
    }

    /// As [`set_field_modification_watch`](Self::set_field_modification_watch), for any of the JDK's fields.
    ///
    /// # Safety
    /// Nothing writes the field through JNI while its thread's innermost frame is compiled. If it is refused for its
    /// offset, nothing writes it through null.
    pub unsafe fn set_field_modification_watch_unchecked(
        &self,
        class: &JClass<'_>,
        field: FieldId,
    ) -> Result<()> {
        self.set_watch(class, field, Request::ModificationWatch)
    }

    /// Undoes [`set_field_access_watch`](Self::set_field_access_watch).
    pub fn clear_field_access_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::AccessWatch, false)
    }

    /// Undoes [`set_field_modification_watch`](Self::set_field_modification_watch).
    pub fn clear_field_modification_watch(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        self.watch(class, field, Request::ModificationWatch, false)
    }

    fn set_guarded_watch(&self, class: &JClass<'_>, field: FieldId, kind: Kind) -> Result<()> {
        let event = kind(0, field).event();
        if self.vm_kind() == VmKind::HotSpot && !self.is_on_for_good(event) {
            self.refuse_field_of_jdk(class, field, event)?;
        } else if self.is_kept_by_jdk(class, field)? {
            if event == EventId::FIELD_ACCESS && self.has_events_in_thaw() {
                self.refuse_field_read_by_us(class, field)?;
            }
            HAS_INTERNAL_WATCH.store(true, SeqCst);
        }
        self.set_watch(class, field, kind)
    }

    /// Sets a watch with no guard, which a detach clears.
    pub(crate) fn set_watch(&self, class: &JClass<'_>, field: FieldId, kind: Kind) -> Result<()> {
        let steps = &self.0.detaching;
        steps.clear_access_watches.set(|jvmti| clear_all(jvmti, EventId::FIELD_ACCESS));
        steps.clear_modification_watches.set(|jvmti| clear_all(jvmti, EventId::FIELD_MODIFICATION));
        self.watch(class, field, kind, true)
    }

    /// Whether the event of this field may come from the checks of another agent, which go on to call Java.
    pub(crate) fn may_be_agents_use(&self, class: &JClass<'_>, field: FieldId) -> bool {
        HAS_INTERNAL_WATCH.load(SeqCst) && self.is_kept_by_jdk(class, field).unwrap_or(true)
    }

    /// Whether it is internal to the classes whose fields this crate uses for itself. No Java runs.
    fn is_kept_by_jdk(&self, class: &JClass<'_>, field: FieldId) -> Result<bool> {
        let is_open = || self.field_modifiers(class, field).map(|it| it.is_public() || it.is_protected());
        if self.vm_kind() != VmKind::HotSpot || is_open()? {
            return Ok(false);
        }
        let name = self.with_holder(class, field, &|holder| self.class_name(holder))??;
        Ok(name.starts_with("java.lang.") || name.ends_with(".misc.Unsafe"))
    }

    /// Whether a virtual thread gets events on its way back to a carrier, whose frame for that is always compiled.
    pub(crate) fn has_events_in_thaw(&self) -> bool {
        self.vm_kind() == VmKind::HotSpot && self.version().jdk() >= 24
    }

    fn refuse_field_read_by_us(&self, class: &JClass<'_>, field: FieldId) -> Result<()> {
        let holder = self.with_holder(class, field, &|holder| self.class_name(holder))??;
        let name = self.field_name(class, field)?;
        let is_it = |&(class, names): &(&str, Option<&[&str]>)| {
            class == holder && names.is_none_or(|names| names.contains(&name.as_str()))
        };
        if READ_BY_US.iter().any(is_it) {
            let message = format_args!(
                "this crate reads `{holder}.{name}`, also under a virtual thread's compiled frame"
            );
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        Ok(())
    }

    fn refuse_field_of_jdk(&self, class: &JClass<'_>, field: FieldId, event: EventId) -> Result<()> {
        if self.with_holder(class, field, &|holder| self.is_jdk_class(holder))?? {
            let name = self.field_name(class, field)?;
            let message = format_args!(
                "`{name}` is a field of the JDK, which JNI may use under a compiled frame; \
                 load the agent at start-up, with a handler for {event} that is not `manual`"
            );
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        Ok(())
    }
}

/// For a detach, and before the capability goes. A single one may fail, because it has ended with its class.
fn clear_all(jvmti: &Jvmti, event: EventId) -> Result<()> {
    let mut by_class = HashMap::<i32, Vec<(FieldId, Kind)>>::new();
    let _clearing = FieldGuard::clearing(None);
    for request in jvmti.take_requests(|request| request.event() == event) {
        let (class, field, kind): (_, _, Kind) = match request {
            Request::AccessWatch(class, field) => (class, field, Request::AccessWatch),
            Request::ModificationWatch(class, field) => (class, field, Request::ModificationWatch),
            Request::Breakpoint(..) => continue,
        };
        by_class.entry(class).or_default().push((field, kind));
    }
    if by_class.is_empty() || jvmti.is_scripted() {
        return Ok(());
    }
    jvmti.with_jni(|env| {
        for class in jvmti.loaded_classes(env)? {
            for &(field, kind) in by_class.get(&jvmti.object_hash_code(&class)?).into_iter().flatten() {
                _ = jvmti.watch(&class, field, kind, false);
            }
        }
        Ok(())
    })
}
