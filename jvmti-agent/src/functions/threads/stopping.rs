//! Stopping a thread.

use jni::objects::{JThread, JThrowable};

use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::functions::frames::guards::{FrameGuard, FrameUse};
use crate::{Capabilities, Error, ErrorCode, Result, VmKind};

impl Jvmti {
    /// Makes a thread throw `exception`, wherever it is. A virtual thread must be suspended or the current one.
    ///
    /// A thread that is inside `with_jni` gets it there, as an error. It is refused in an event without JNI,
    /// and until `VmInit` is over. So is a thread that runs none of the application's code, such as the JVM's own
    /// or an idle worker of a pool, and one that is initializing a class of the JDK, running a cleaner or being
    /// scheduled. From JDK 24 on, so is a virtual thread that is in `Object.wait`, or may have left its carrier to wait
    /// for a monitor.
    ///
    /// A thread that runs is suspended during the call, so that it stays where it was checked. That is an error while
    /// another agent, such as a debugger, has `can_suspend`.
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
        if exception.is_null() {
            return Err(Error::with_code(ErrorCode::INVALID_OBJECT, "a thread cannot be stopped with null"));
        }
        self.admit_stop()?;
        if !self.may_move_on(thread)? {
            return self.send_stop(thread, exception);
        }
        // This spares the JVM's own threads a suspension.
        self.check_stoppable(thread)?;
        drop(alive);
        let _turn = FrameGuard::new(FrameUse::Holding)?;
        let scope = self.in_new_scope();
        let sent = scope.send_stop_while_suspended(thread, exception);
        sent.and(scope.disown_capabilities(None))
    }

    /// The JVM refuses to stop a virtual thread that runs.
    fn may_move_on(&self, thread: &JThread<'_>) -> Result<bool> {
        let is_running = |state: crate::ThreadState| state.is_alive() && !state.is_suspended();
        Ok(self.vm_kind() == VmKind::HotSpot
            && !self.is_current_thread(thread)?
            && is_running(self.thread_state(thread)?)
            && !(self.version().jdk() >= 19 && self.is_virtual(thread)?))
    }

    fn send_stop_while_suspended(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
        self.add_capabilities(Capabilities::SUSPEND).map_err(|error| {
            let message = format_args!("a thread that runs is suspended to be stopped, and {error}");
            Error::with_code(ErrorCode::NOT_AVAILABLE, message)
        })?;
        match self.suspend_thread(thread) {
            Err(error) if error.code() == Some(ErrorCode::THREAD_SUSPENDED) => {
                return self.keep_alive(thread).and_then(|_alive| self.send_stop(thread, exception));
            }
            suspended => suspended?,
        }
        let sent = self.keep_alive(thread).and_then(|_alive| self.send_stop(thread, exception));
        // Another thread may have found it suspended, and be reading its frames.
        let mut resumed = Ok(());
        wait_briefly(|| {
            resumed = self.resume_if_suspended(thread);
            resumed.is_ok()
        });
        sent.and(resumed)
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
