//! Threads that `with_jni` attached, as the subject of a call.

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::JThread;

use crate::env::Jvmti;
use crate::env::attaching::{ATTACHED_NAME, HAS_SAMPLED, is_listed};
use crate::{Capabilities, Error, ErrorCode, Result};

impl Jvmti {
    /// Refuses a thread for which HotSpot would make a second state.
    pub(crate) fn check_state_is_found(&self, thread: &JThread<'_>) -> Result<()> {
        const SAMPLING: Capabilities = Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS;
        if !self.may_make_second_state() {
            return Ok(());
        }
        // Only one agent can have it.
        let is_sampling = HAS_SAMPLED.load(Relaxed) || !self.potential_capabilities()?.contains(SAMPLING);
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
}
