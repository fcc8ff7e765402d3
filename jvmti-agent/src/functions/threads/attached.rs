//! Threads that are attaching, or that `with_jni` attached, as the subject of a call.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use jni::objects::JThread;
use jvmti_core::{EventCallbacks, events};

use crate::env::Jvmti;
use crate::env::attaching::{
    ATTACHED_NAME, HAS_ATTACHED, HAS_BARE_STATE, Turn, is_listed, turn_among_attached,
};
use crate::env::java_bar::is_refusal;
use crate::env::thread_flags::ThreadFlag;
use crate::{Capabilities, Error, ErrorCode, EventId, Result, ThreadState, VmKind, sys};

impl Jvmti {
    /// Refuses a thread for which HotSpot would make a second state, or one that may outlast it.
    pub(crate) fn check_state_is_found(&self, thread: &JThread<'_>) -> Result<()> {
        const SAMPLING: Capabilities = Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS;
        if self.may_fail_to_attach() && self.is_current_thread(thread)? {
            return self.refuse_while_attaching();
        }
        let Some(marks) = self.state_marks() else { return Ok(()) };
        // Only one agent can have it.
        let may_be_bare =
            marks.load(SeqCst) & HAS_BARE_STATE != 0 || !self.potential_capabilities()?.contains(SAMPLING);
        let is_attached = |name: String| match name.as_bytes() {
            // The thread's constructor may be running.
            b"" => {
                self.is_virtual(thread).is_ok_and(|is_virtual| !is_virtual)
                    && self.thread_state(thread).is_ok_and(|state| !state.is_alive())
            }
            name => name == ATTACHED_NAME.to_bytes(),
        };
        if may_be_bare
            && (self.thread_key(thread).is_ok_and(is_listed)
                || self.thread_name(thread).is_ok_and(is_attached))
        {
            let message = "once an agent can sample allocations, or an event has come on during a slow attach, this JDK \
                cannot follow a thread that `with_jni` attached; use one from `spawn_thread`";
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, message));
        }
        Ok(())
    }

    /// Hold the result while switching an event that is kept for each thread.
    ///
    /// The first that comes on gives each thread a state, so no thread may be attaching then. Once one may be, an
    /// environment that is never released has `ThreadEnd` on, so that no event is the first again.
    pub(crate) fn turn_to_switch(&self, on: bool) -> Option<Turn> {
        static IS_KEPT: AtomicBool = AtomicBool::new(false);

        let marks = self.state_marks().filter(|_| !IS_KEPT.load(SeqCst))?;
        let turn = if on { turn_among_attached(marks) } else { None };
        if on && turn.is_none() {
            marks.fetch_or(HAS_BARE_STATE, SeqCst);
        }
        if marks.load(SeqCst) & (HAS_ATTACHED | HAS_BARE_STATE) != 0 {
            IS_KEPT.fetch_or(self.keep_an_event_on().is_ok(), SeqCst);
        }
        turn
    }

    fn keep_an_event_on(&self) -> Result<()> {
        extern "system" fn ignore(_: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, _: sys::jthread) {}

        let own = self.side_environment(Capabilities::NONE)?;
        let mut callbacks = EventCallbacks::default();
        callbacks.set::<events::ThreadEnd>(Some(ignore));
        // SAFETY: the callback does nothing, and its library stays mapped.
        unsafe { own.set_callbacks(&callbacks) }?;
        own.switch_in_jvm(EventId::THREAD_END, &JThread::null(), true)
    }

    /// Call it before throwing into the current thread.
    pub(crate) fn refuse_while_attaching(&self) -> Result<()> {
        if self.is_thread_attaching() {
            return Err(Error::msg("this thread is attaching to the JVM"));
        }
        Ok(())
    }

    /// Whether it comes from an event that was too early for JNI, or barred it. Each JVM has those.
    pub(crate) fn is_early_refusal(&self, error: &Error) -> bool {
        match error.code() {
            Some(ErrorCode::THREAD_NOT_ALIVE) => self.is_thread_attaching(),
            Some(ErrorCode::OPAQUE_FRAME) => is_refusal(error),
            _ => false,
        }
    }

    /// Whether it is attaching, and in an event that needs no JVMTI state. HotSpot keeps one if the attach fails.
    pub(crate) fn may_fail_to_attach(&self) -> bool {
        ThreadFlag::Loading.is_current() && self.is_thread_attaching()
    }

    fn is_thread_attaching(&self) -> bool {
        // Until it has its `Thread`, it has no state either.
        let has_no_object = |error: Error| error.code() == Some(ErrorCode::INVALID_THREAD);
        // SAFETY: a null thread is the current one. Every agent links this, and not all of `thread_state`.
        let state = || unsafe { get!(self, GetThreadState, std::ptr::null_mut()) }.map(ThreadState::from_raw);
        self.vm_kind() == VmKind::HotSpot && state().map_or_else(has_no_object, |state| !state.is_alive())
    }
}
