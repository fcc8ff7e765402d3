//! A thread that attaches runs the constructor of its own `Thread`, and has events there.
//!
//! - From JDK 19 on, its state is in an object that the constructor makes. Until then, HotSpot writes through null
//!   whenever the thread waits, as for a lock or a class's initializer.
//! - If its `Thread` cannot be allocated, `ResourceExhausted` comes without one, which compiled code does not expect.
//! - If the constructor throws, HotSpot frees the thread but not its JVMTI state, and goes on writing through that.

use std::sync::OnceLock;

use jni::Env;
use jni::objects::JThread;
use jni::refs::{LoaderContext, Reference};

use super::thread_flags::ThreadFlag;
use super::{EnvState, Jvmti, VmKind};
use crate::{Error, ErrorCode, FieldId, Result, sys};

/// `Thread.tid`, which is 0 until the thread has a place for its state.
static ID: OnceLock<FieldId> = OnceLock::new();

impl Jvmti {
    pub(super) fn find_thread_id_field(&self, env: &mut Env<'_>) {
        if self.vm_kind() == VmKind::HotSpot
            && self.version().jdk() >= 19
            && let Ok(class) = JThread::lookup_class(env, &LoaderContext::None)
        {
            // SAFETY: JNI is usable, no exception is pending, and both texts end in NUL.
            match unsafe {
                raw_jni!(env.get_raw(), GetFieldID, class.as_raw(), c"tid".as_ptr(), c"J".as_ptr())
            } {
                field if field.is_null() => env.exception_clear(),
                field => _ = ID.set(FieldId::new(field)),
            }
        }
    }

    /// Call it before anything that may run Java.
    ///
    /// # Safety
    /// `jni` is the current thread's, in the agent's own JNI and with no exception pending.
    pub(super) unsafe fn refuse_before_thread_has_state(&self, jni: *mut sys::JNIEnv) -> Result<()> {
        let may_have_none = || ThreadFlag::Loading.is_current() && self.env_state() == EnvState::Live;
        if self.vm_kind() != VmKind::HotSpot || (ID.get().is_none() && !may_have_none()) {
            return Ok(());
        }
        // SAFETY: the thread is null or a new local reference, and every `Thread` has the field.
        let is_early = unsafe {
            get!(self, GetCurrentThread).is_ok_and(|thread| {
                let is_early = thread.is_null()
                    || ID.get().is_some_and(|field| raw_jni!(jni, GetLongField, thread, field.as_raw()) == 0);
                raw_jni!(jni, DeleteLocalRef, thread);
                is_early
            })
        };
        if is_early {
            return Err(Error::with_code(
                ErrorCode::THREAD_NOT_ALIVE,
                "JNI cannot be used yet: this thread is attaching to the JVM",
            ));
        }
        Ok(())
    }
}
