//! Suspending threads for a moment, for a call that is safe only on a thread that does not move.

use std::sync::atomic::Ordering::Relaxed;

use jni::objects::JThread;

use crate::env::Jvmti;
use crate::env::memory::get_array;
use crate::env::polling::wait_briefly;
use crate::functions::frames::guards::{FrameGuard, FrameUse};
use crate::{Capabilities, Error, ErrorCode, EventId, Result, VmKind};

impl Jvmti {
    /// Runs `act` while these threads are suspended, or have ended. `reason` is for the error without the capability.
    pub(crate) fn while_held(
        &self,
        threads: &[&JThread<'_>],
        reason: &str,
        act: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let _turn = FrameGuard::new(FrameUse::Holding)?;
        let scope = self.in_new_scope();
        scope.add_capabilities(Capabilities::SUSPEND).map_err(|error| {
            Error::with_code(ErrorCode::NOT_AVAILABLE, format_args!("{reason}, and {error}"))
        })?;
        let held = scope.suspend_threads(threads).and_then(|outcomes| {
            // JDK 8 gives the last for a thread that has ended.
            let still = [ErrorCode::THREAD_SUSPENDED, ErrorCode::THREAD_NOT_ALIVE, ErrorCode::INVALID_THREAD];
            let is_still = |error: &Error| error.code().is_some_and(|code| still.contains(&code));
            let own: Vec<_> = threads
                .iter()
                .zip(&outcomes)
                .filter(|(_, outcome)| outcome.is_ok())
                .map(|(thread, _)| thread)
                .collect();
            let acted = outcomes
                .into_iter()
                .filter_map(Result::err)
                .find(|error| !is_still(error))
                .map_or_else(act, Err);
            own.into_iter().map(|thread| scope.let_go(thread)).fold(acted, Result::and)
        });
        held.and(scope.disown_capabilities(None))
    }

    /// Another thread may have found it suspended, and be reading its frames.
    fn let_go(&self, thread: &JThread<'_>) -> Result<()> {
        let mut resumed = Ok(());
        wait_briefly(|| {
            resumed = self.resume_if_suspended(thread);
            resumed.is_ok()
        });
        resumed
    }

    /// Runs `switch`, which turns `event` on for a thread, or with `None` for all.
    ///
    /// As single steps come on, JDK 8 sees that a thread has a frame, and reads that frame in a later pause. By then
    /// the thread may have left its last. Until `VmInit` is over, none ends.
    pub(crate) fn while_frames_stay(
        &self,
        event: EventId,
        thread: Option<&JThread<'_>>,
        switch: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        if event != EventId::SINGLE_STEP
            || self.version().jdk() >= 11
            || self.vm_kind() != VmKind::HotSpot
            || !self.0.has_started.load(Relaxed)
            || self.is_scripted()
        {
            return switch();
        }
        let hold = |threads: &[&JThread<'_>]| {
            let mut others = Vec::new();
            for &thread in threads {
                others.extend((!self.is_current_thread(thread)?).then_some(thread));
            }
            let is_suspended =
                |thread: &&JThread<'_>| self.thread_state(thread).is_ok_and(|state| state.is_suspended());
            if others.iter().all(is_suspended) {
                return switch();
            }
            self.while_held(
                &others,
                "before JDK 11, a thread is suspended while its single steps come on",
                switch,
            )
        };
        match thread {
            Some(thread) => hold(&[thread]),
            None => {
                // SAFETY: the result is an array of new local references.
                let all = self.with_quiet_jni(|_| unsafe {
                    get_array!(self, GetAllThreads).map(|all| self.temporaries(&all))
                })??;
                // SAFETY: each is a thread.
                hold(&Vec::from_iter(all.iter().map(|thread| unsafe { thread.view() })))
            }
        }
    }
}
