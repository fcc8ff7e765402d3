//! One type for each event. A handler borrows it, and its arguments are its methods.

mod compiled;
mod outputs;
mod show;
mod values;

pub(crate) use self::values::tagged;
use std::fmt;

use jni::Env;
use jni::objects::{JClass, JClassLoader, JObject, JThread, JThrowable};
use jni::refs::TransparentReference;
use jni::strings::JNIStr;

pub use self::compiled::{AddressLocation, InlineRecord};
use self::outputs::Outputs;
use self::sealed::Sealed;
use self::show::Shown;
use crate::env::memory::slice;
use crate::{EventId, EventInfo, FieldId, JvmEvent, Jvmti, MethodId, RestrictedJvmti, Result, raw, sys};

/// Something that a handler can be written for.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    label = "a handler's parameter selects its event",
    note = "use one of the types in `jvmti_agent::events`, such as `&VmInit` or `&ClassPrepare`"
)]
pub trait Event: Sealed + fmt::Debug + 'static {
    /// The facts about the event.
    const INFO: &'static EventInfo;

    /// The event's number.
    const ID: EventId = Self::INFO.id();
}

pub(crate) mod sealed {
    /// Implemented for nothing: an event's `JNIEnv` and references belong to one thread.
    #[diagnostic::on_unimplemented(
        message = "an event cannot be sent to another thread",
        label = "valid only on the thread of its callback",
        note = "send what you need from it: names, ids, or a global reference made in `with_jni`"
    )]
    pub trait LeavesItsThread {}

    /// The steps of a delivery.
    pub trait Sealed {
        /// The event's thread, or null.
        fn raw_thread(&self) -> crate::sys::jthread {
            std::ptr::null_mut()
        }

        /// Keeps or drops what the last handler set.
        fn settle(&self, _keep: bool) {}

        /// Hands what was kept to the JVM.
        fn finish(&self) -> crate::Result<()> {
            Ok(())
        }
    }
}

jvmti_macros::event_types!();

/// Views a raw reference as jni's type for it.
///
/// # Safety
/// `raw` is null or a reference to a `T`, and stays valid while it is borrowed.
#[inline]
pub(crate) unsafe fn lend<T: TransparentReference>(raw: &sys::jobject) -> &T {
    // SAFETY: a `TransparentReference` has the layout of a `jobject`.
    unsafe { &*std::ptr::from_ref(raw).cast() }
}

impl ResourceExhausted {
    /// Whether the JVM throws `OutOfMemoryError` after the event.
    pub fn throws_out_of_memory(&self) -> bool {
        self.flags() & sys::JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR != 0
    }

    /// Whether the Java heap is what ran out.
    pub fn is_heap(&self) -> bool {
        self.flags() & sys::JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP != 0
    }

    /// Whether a thread could not be created.
    pub fn is_threads(&self) -> bool {
        self.flags() & sys::JVMTI_RESOURCE_EXHAUSTED_THREADS != 0
    }
}
