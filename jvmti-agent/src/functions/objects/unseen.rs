//! Reads a field through the JDK's `Unsafe`, which no watch sees.
//!
//! JVMTI does not show another agent's watches. If JNI met one, HotSpot would crash under a compiled frame, and that
//! agent could force a return which this one's next Java call would make.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;

use jni::JValue;
use jni::objects::JObject;

use super::access::{Local, Scope, by_tag, checked};
use super::members::Field;
use crate::env::memory::Temporary;
use crate::env::native_calls::WATCHES_LATE;
use crate::env::state::EnvState;
use crate::env::{Jvmti, jdk_unsafe};
use crate::functions::classes::field_offsets::instance_offset;
use crate::{Capabilities, Context, Result, VmKind, sys};

impl Jvmti {
    /// Whether JNI may meet a watch that `admit_field_read` does not know of, or does not take for harmful.
    ///
    /// Each agent of this crate that can watch has set the flag. A debugger shows by having taken `can_suspend`.
    pub(super) fn must_read_unseen(&self) -> Result<bool> {
        static IS_PREPARED: OnceLock<bool> = OnceLock::new();

        if self.vm_kind() != VmKind::HotSpot || self.env_state() == EnvState::Starting {
            return Ok(false);
        }
        // SAFETY: the flag is a `bool`, which does not change once the JVM has started.
        let ask = || unsafe { self.boolean_flag(c"PreferInterpreterNativeStubs") } == Some(true);
        let is_prepared = IS_PREPARED.get().copied().unwrap_or_else(ask);
        if *IS_PREPARED.get_or_init(|| is_prepared) {
            // Only one agent can have it, but one that had it earlier may have left its watches.
            Ok(self.has_events_in_thaw()
                || WATCHES_LATE.load(SeqCst)
                || !self.capabilities()?.contains(Capabilities::GENERATE_FIELD_ACCESS_EVENTS))
        } else {
            Ok(!self.potential_capabilities()?.contains(Capabilities::SUSPEND))
        }
    }
}

impl<'a> Scope<'a> {
    /// # Safety
    /// The JVM is HotSpot. `base` is a strong reference to an object that has the field, or to the class that declares
    /// a static one.
    pub(super) unsafe fn read_unseen(self, base: &JObject<'_>, field: &Field) -> Result<Local<'a>> {
        let offset = match field.is_static {
            // SAFETY: the caller vouches for it.
            true => unsafe { self.jvmti.static_offset(field.id) },
            false => instance_offset(field.id),
        };
        let offset =
            offset.context("another agent may watch the field, and this JVM does not tell its place")?;
        let reader = jdk_unsafe::reader().context("cannot find the JDK's `Unsafe`")?.as_raw();
        let (name, descriptor) = getter(field.tag, self.jvmti.version().jdk());
        let place = [sys::jvalue { l: base.as_raw() }, sys::jvalue { j: offset as sys::jlong }];
        // SAFETY: the class is a new local reference. The method is native, takes these two arguments, and reads the
        // field's own type at the field's place.
        unsafe {
            let class = Temporary::new(self.jvmti, checked!(self, GetObjectClass, reader)?);
            let method = checked!(self, GetMethodID, class.as_raw(), name.as_ptr(), descriptor.as_ptr())?;
            by_tag!(self, field.tag, [
                CallBooleanMethodA CallByteMethodA CallCharMethodA CallShortMethodA CallIntMethodA CallLongMethodA
                CallFloatMethodA CallDoubleMethodA CallObjectMethodA
            ], reader, method, place.as_ptr())
        }
    }
}

/// The name and descriptor of `Unsafe`'s method for a type.
fn getter(tag: u8, jdk: u16) -> (&'static CStr, &'static CStr) {
    match tag {
        b'Z' => (c"getBoolean", c"(Ljava/lang/Object;J)Z"),
        b'B' => (c"getByte", c"(Ljava/lang/Object;J)B"),
        b'C' => (c"getChar", c"(Ljava/lang/Object;J)C"),
        b'S' => (c"getShort", c"(Ljava/lang/Object;J)S"),
        b'I' => (c"getInt", c"(Ljava/lang/Object;J)I"),
        b'J' => (c"getLong", c"(Ljava/lang/Object;J)J"),
        b'F' => (c"getFloat", c"(Ljava/lang/Object;J)F"),
        b'D' => (c"getDouble", c"(Ljava/lang/Object;J)D"),
        _ => (
            if jdk < 12 { c"getObject" } else { c"getReference" },
            c"(Ljava/lang/Object;J)Ljava/lang/Object;",
        ),
    }
}
