//! Threads that are attaching, or that `with_jni` attached, as the subject of a call.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jni::objects::JThread;
use jvmti_core::{EventCallbacks, events};

use crate::env::Jvmti;
use crate::env::attaching::{ATTACHED_NAME, HAS_SAMPLED, is_listed};
use crate::{Capabilities, Error, ErrorCode, EventId, Result, VmKind, sys};

impl Jvmti {
    /// Refuses a thread for which HotSpot would make a second state.
    pub(crate) fn check_state_is_found(&self, thread: &JThread<'_>) -> Result<()> {
        const SAMPLING: Capabilities = Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS;
        let Some(marks) = self.state_marks() else { return Ok(()) };
        // Only one agent can have it.
        let is_sampling =
            marks.load(SeqCst) & HAS_SAMPLED != 0 || !self.potential_capabilities()?.contains(SAMPLING);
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

    /// Call it before turning off an event that is kept for each thread. If none were left, the next would make the
    /// second state, so an environment that is never released has `ThreadEnd` from now on.
    pub(crate) fn keep_an_event_on(&self) {
        static IS_KEPT: AtomicBool = AtomicBool::new(false);

        extern "system" fn ignore(_: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, _: sys::jthread) {}

        if IS_KEPT.load(SeqCst) || self.state_marks().is_none_or(|marks| marks.load(SeqCst) == 0) {
            return;
        }
        let Ok(own) = self.side_environment(Capabilities::NONE) else { return };
        let mut callbacks = EventCallbacks::default();
        callbacks.set::<events::ThreadEnd>(Some(ignore));
        let (event, all) = (EventId::THREAD_END.as_raw(), std::ptr::null_mut());
        // SAFETY: the callback does nothing, and its library stays mapped. Null stands for all threads.
        let kept = unsafe {
            own.set_callbacks(&callbacks)
                .and_then(|()| call!(&own, SetEventNotificationMode, sys::JVMTI_ENABLE, event, all))
        };
        IS_KEPT.fetch_or(kept.is_ok(), SeqCst);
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
