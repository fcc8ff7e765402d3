//! Stopping a thread.

use std::mem;

use jni::objects::{JThread, JThrowable};
use jvmti_classfile::is_jump;

use super::async_exceptions::unstoppable;
use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::functions::frames::guards::{FrameGuard, FrameUse};
use crate::{Capabilities, Error, ErrorCode, Result, VmKind};

/// How often a thread is found at a jump, and nowhere else, before it counts as spinning.
const JUMPS_OF_A_LOOP: usize = 16;

impl Jvmti {
    /// Makes a thread throw `exception`. A virtual thread must be suspended or the current one.
    ///
    /// A thread that is inside `with_jni` gets it there, as an error. It is refused in an event without JNI,
    /// and until `VmInit` is over. So is a thread that runs none of the application's code, such as the JVM's own
    /// or an idle worker of a pool, and one that is initializing a class of the JDK, or is under a cleaner, a `premain`,
    /// a foreign function or the scheduler. From JDK 24 on, so is a virtual thread that is in `Object.wait`, or may have
    /// left its carrier to wait for a monitor.
    ///
    /// A thread is not stopped in the JDK's internals, `java.nio` or `java.util.zip`, which may be freeing memory. One
    /// that runs gets up to a second to leave those, and is suspended for each look. That is an error while another
    /// agent, such as a debugger, has `can_suspend`.
    ///
    /// Only a `Throwable` will do:
    ///
    /// ```compile_fail,E0308
    /// use jvmti_agent::jni::objects::{JObject, JThread};
    ///
    /// fn stop(jvmti: &jvmti_agent::Jvmti, thread: &JThread<'_>, object: &JObject<'_>) {
    ///     let _ = jvmti.stop_thread(thread, object);
    /// }
    /// ```
    ///
    /// As with `Thread.stop`, a lock of `java.util.concurrent` that the thread holds may stay locked. A thread that
    /// is being made to leave its frame is refused.
    pub fn stop_thread(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
        let alive = self.keep_alive(thread)?;
        self.admit_stop(exception)?;
        if !self.may_move_on(thread)? {
            self.check_not_delicate(thread)?;
            return self.send_stop(thread, exception);
        }
        // This spares the JVM's own threads a suspension.
        self.check_stoppable(thread)?;
        drop(alive);
        let _turn = FrameGuard::new(FrameUse::Holding)?;
        let scope = self.in_new_scope();
        let sent = scope.stop_at_a_harmless_place(thread, exception);
        sent.and(scope.disown_capabilities(None))
    }

    /// As [`stop_thread`](Self::stop_thread), at once and without suspending the thread, also in the JDK's internals.
    ///
    /// # Safety
    /// Until the exception arrives, the thread runs no code that it would harm: none that frees native memory, no
    /// cleaner, and no upcall from a foreign function.
    pub unsafe fn stop_thread_unchecked(
        &self,
        thread: &JThread<'_>,
        exception: &JThrowable<'_>,
    ) -> Result<()> {
        let _alive = self.keep_alive(thread)?;
        self.admit_stop(exception)?;
        self.send_stop(thread, exception)
    }

    /// The JVM refuses to stop a virtual thread that runs.
    fn may_move_on(&self, thread: &JThread<'_>) -> Result<bool> {
        let is_running = |state: crate::ThreadState| state.is_alive() && !state.is_suspended();
        Ok(self.vm_kind() == VmKind::HotSpot
            && !self.is_current_thread(thread)?
            && is_running(self.thread_state(thread)?)
            && !(self.version().jdk() >= 19 && self.is_virtual(thread)?))
    }

    fn check_not_delicate(&self, thread: &JThread<'_>) -> Result<()> {
        self.delicate_method(thread, 0)?.map_or(Ok(()), |name| Err(unstoppable(&format!("it is in {name}"))))
    }

    /// Compiled code cannot throw at a jump. It goes on to its next call into the JVM, wherever that is. So a jump
    /// will do only in a loop that the thread is never seen to leave.
    fn stop_at_a_harmless_place(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
        // Both are taken now, as the thread may be suspended with the lock that this needs.
        self.add_capabilities(Capabilities::SUSPEND | Capabilities::GET_BYTECODES).map_err(|error| {
            let message = format_args!("a thread that runs is suspended to be stopped, and {error}");
            Error::with_code(ErrorCode::NOT_AVAILABLE, message)
        })?;
        let (mut jumps_in_a_row, mut sent) = (0, Ok(()));
        let mut try_here = || {
            let _alive = self.keep_alive(thread)?;
            let jumps = mem::take(&mut jumps_in_a_row);
            self.check_not_delicate(thread)?;
            if jumps < JUMPS_OF_A_LOOP && self.is_at_jump(thread)? {
                jumps_in_a_row = jumps + 1;
                return Err(unstoppable("it may run on into the JDK's internals"));
            }
            self.send_stop(thread, exception)
        };
        wait_briefly(|| {
            sent = self.while_suspended(thread, &mut try_here);
            !sent.as_ref().is_err_and(|error| error.code() == Some(ErrorCode::OPAQUE_FRAME))
        });
        sent
    }

    fn is_at_jump(&self, thread: &JThread<'_>) -> Result<bool> {
        let Some(&top) = self.frames(thread, 1)?.first() else { return Ok(false) };
        let Ok(location) = usize::try_from(top.location()) else { return Ok(false) };
        Ok(is_jump(&self.bytecodes(top.method())?, location))
    }

    fn while_suspended(&self, thread: &JThread<'_>, act: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        match self.suspend_thread(thread) {
            Err(error) if error.code() == Some(ErrorCode::THREAD_SUSPENDED) => return act(),
            suspended => suspended?,
        }
        let (acted, mut resumed) = (act(), Ok(()));
        // Another thread may have found it suspended, and be reading its frames.
        wait_briefly(|| {
            resumed = self.resume_if_suspended(thread);
            resumed.is_ok()
        });
        acted.and(resumed)
    }

    fn send_stop(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
        let _stopping = FrameGuard::new(FrameUse::Stopping(self.thread_key(thread)?))?;
        let _still = self.check_virtual_stop(thread)?;
        self.check_stoppable(thread)?;
        let thread = self.resolve_thread(thread)?;
        // SAFETY: both references are valid, and the exception is a `Throwable`.
        unsafe { call!(self, StopThread, thread.as_raw(), exception.as_raw()) }?;
        // SAFETY: it is a thread.
        self.await_stop(unsafe { thread.view() });
        Ok(())
    }
}
