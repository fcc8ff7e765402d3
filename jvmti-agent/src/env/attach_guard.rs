//! Attaching a thread of Rust's own for a while.

use std::ptr;

use super::attaching::{ATTACHED_NAME, Listed};
use super::stack_room::check_stack;
use super::thread_flags::{FlagGuard, ThreadFlag};
use super::{EnvState, Jvmti, VmKind};
use crate::{Error, ErrorCode, Result, sys};

/// The current thread, attached until this is dropped.
pub(crate) struct Attachment {
    vm: *mut sys::JavaVM,
    pub(crate) jni: *mut sys::JNIEnv,
    /// `None` on a thread that was attached already, and stays so.
    attached: Option<(FlagGuard, Option<Listed>)>,
}

impl Attachment {
    #[inline]
    pub(crate) fn begin(jvmti: &Jvmti) -> Result<Self> {
        // SAFETY: the `JavaVM` outlives the environment.
        let jni = unsafe { current_jni(jvmti.0.vm) };
        if jni.is_null() { Self::attach(jvmti) } else { Ok(Self { vm: jvmti.0.vm, jni, attached: None }) }
    }

    #[inline(never)]
    fn attach(jvmti: &Jvmti) -> Result<Self> {
        if jvmti.env_state() != EnvState::Live {
            let message = "a thread can attach to the JVM only in the live phase";
            return Err(Error::with_code(ErrorCode::WRONG_PHASE, message));
        }
        // A detached agent does not hear of the JVM's death.
        jvmti.refuse_from(super::detaching::Stage::Detached)?;
        jvmti.admit_jni()?;
        // HotSpot writes to the pages that it expects to be there, and attaching runs Java.
        check_stack("cannot attach this thread to the JVM", "give it a larger `stack_size`")?;
        let (vm, mut jni) = (jvmti.0.vm, ptr::null_mut());
        let (name, group) = (ATTACHED_NAME.as_ptr().cast_mut(), ptr::null_mut());
        let mut named = jni::sys::JavaVMAttachArgs { version: sys::JNI_VERSION_1_6, name, group };
        let args = if jvmti.vm_kind() == VmKind::HotSpot { (&raw mut named).cast() } else { ptr::null_mut() };
        let _turn = jvmti.turn_to_attach()?;
        // SAFETY: the JVM is live and this thread is not one of its own. As a daemon, it cannot delay the exit.
        let status = unsafe { ((**vm).v1_4.AttachCurrentThreadAsDaemon)(vm, &raw mut jni, args) };
        if status == sys::JNI_EVERSION {
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, "this VM has no JNI"));
        }
        if status != sys::JNI_OK {
            return Err(Error::msg(format_args!(
                "the JVM refused to attach this thread: JNI error {status}"
            )));
        }
        Ok(Self {
            vm,
            jni: jni.cast(),
            attached: Some((ThreadFlag::Attached.enter(), jvmti.list_attached())),
        })
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        if let Some((flag, _listed)) = self.attached.take() {
            drop(flag);
            // SAFETY: `attach` attached this thread, and every use of its `JNIEnv` has ended.
            unsafe { ((**self.vm).v1_1.DetachCurrentThread)(self.vm) };
        }
    }
}

/// The current thread's `JNIEnv`, or null.
///
/// # Safety
/// `vm` is a live `JavaVM`.
pub(crate) unsafe fn current_jni(vm: *mut sys::JavaVM) -> *mut sys::JNIEnv {
    let mut jni = ptr::null_mut();
    // SAFETY: the caller vouches for `vm`, and GetEnv works on any thread.
    let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &raw mut jni, sys::JNI_VERSION_1_6) };
    if status == sys::JNI_OK { jni.cast() } else { ptr::null_mut() }
}
