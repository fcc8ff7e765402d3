//! Threads that are attaching, or that `with_jni` attached, as the subject of a call.

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::JThread;

use crate::env::Jvmti;
use crate::env::attaching::{ATTACHED_NAME, is_listed};
use crate::{Capabilities, Error, ErrorCode, Result, VmKind};

impl Jvmti {
    /// Refuses a thread for which HotSpot would make a second state.
    pub(crate) fn check_state_is_found(&self, thread: &JThread<'_>) -> Result<()> {
        const SAMPLING: Capabilities = Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS;
        let Some(mark) = self.sampling_mark() else { return Ok(()) };
        // Only one agent can have it.
        let is_sampling = mark.load(Relaxed) != 0 || !self.potential_capabilities()?.contains(SAMPLING);
        let is_attached = |name: String| match name.as_bytes() {
            // The thread's constructor may be running.
            b"" => {
                self.is_virtual(thread).is_ok_and(|is_virtual| !is_virtual)
                    && self.thread_state(thread).is_ok_and(|state| !state.is_alive())
            }
            name => name == ATTACHED_NAME.to_bytes(),
        };
        if is_sampling
            && (self.thread_key(thread).is_ok_and(is_listed)
                || self.thread_name(thread).is_ok_and(is_attached))
        {
            let message = "once an agent can sample allocations, this JDK cannot follow a thread that `with_jni` \
                attached; use one from `spawn_thread`";
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, message));
        }
        Ok(())
    }

    /// Call it before throwing into the current thread.
    pub(crate) fn refuse_while_attaching(&self) -> Result<()> {
        if self.is_thread_attaching() {
            return Err(Error::msg("this thread is attaching to the JVM"));
        }
        Ok(())
    }

    /// Whether it comes from an event that was too early for JNI. Each JVM has those, if only in `DestroyJavaVM`.
    pub(crate) fn is_early_refusal(&self, error: &Error) -> bool {
        error.code() == Some(ErrorCode::THREAD_NOT_ALIVE) && self.is_thread_attaching()
    }

    fn is_thread_attaching(&self) -> bool {
        self.vm_kind() == VmKind::HotSpot
            && self.thread_state(&JThread::null()).is_ok_and(|state| !state.is_alive())
    }
}
