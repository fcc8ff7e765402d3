//! Stopping a thread.

use std::mem;

use jni::objects::{JThread, JThrowable};

use super::async_exceptions::unstoppable;
use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::env::thread_flags::ThreadFlag;
use crate::functions::frames::guards::{FrameGuard, FrameUse, frame_uses};
use crate::{Capabilities, Error, ErrorCode, Result, VmKind};

/// How often in a row a thread is found in harmless Java code before it counts as staying there.
const LOOKS: usize = 32;

impl Jvmti {
    /// Makes a thread throw `exception`.
    ///
    /// A thread that is inside `with_jni` gets it there, as an error. It is refused in an event without JNI,
    /// and until `VmInit` is over. So is a thread that runs none of the application's code, such as the JVM's own
    /// or an idle worker of a pool, and one that is initializing a class of the JDK, or is under a cleaner, a `premain`,
    /// a foreign function or the scheduler.
    ///
    /// A thread is not stopped in the JDK's internals, `java.nio` or `java.util.zip`, which may be freeing memory. And
    /// compiled code may run on before it throws, so:
    ///
    /// | A thread that | Is stopped |
    /// |---|---|
    /// | Makes this call | Anywhere but in `Exception`, a class event or one for a contended monitor |
    /// | Has suspended itself | In an execution event, such as `Breakpoint` |
    /// | Another has suspended | In a native method, as when it sleeps or waits |
    /// | Runs | In a native method, or once it has stayed in harmless code, as when it spins or is blocked |
    /// | Is virtual | Only in an execution event, or in a native method of the application that makes this call |
    ///
    /// One that runs gets up to a second for that, and is suspended for each look. That is an error while another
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
            return self.stop_in_place(thread, exception, &mut || false);
        }
        // This spares the JVM's own threads a suspension.
        self.check_stoppable(thread)?;
        drop(alive);
        let _turn = FrameGuard::new(FrameUse::Holding)?;
        let scope = self.in_new_scope();
        let sent = scope.stop_at_a_harmless_place(thread, exception);
        sent.and(scope.disown_capabilities(None))
    }

    /// As [`stop_thread`](Self::stop_thread), wherever the thread is, and without suspending it. A virtual thread must
    /// be suspended or the current one.
    ///
    /// # Safety
    /// Until the exception arrives, the thread runs no code that it would harm: none that frees native memory, no
    /// cleaner, no upcall from a foreign function, and none that the JVM runs for itself, as when a thread attaches. A
    /// virtual thread does not change carrier or wait for a monitor until then.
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

    /// Stops the current thread, or one that is suspended. `has_stayed` is asked if the stop might arrive late.
    fn stop_in_place(
        &self,
        thread: &JThread<'_>,
        exception: &JThrowable<'_>,
        has_stayed: &mut dyn FnMut() -> bool,
    ) -> Result<()> {
        let is_hotspot = self.vm_kind() == VmKind::HotSpot;
        let _still = if is_hotspot { self.keep_still(thread)? } else { None };
        if let Some(name) = self.delicate_method(thread, 0)? {
            return Err(unstoppable(&format!("it is in {name}")));
        }
        self.check_stoppable(thread)?;
        let is_virtual = self.version().jdk() >= 19 && self.is_virtual(thread)?;
        if is_hotspot && !self.throws_at_once(thread, is_virtual)? && !has_stayed() {
            return Err(unstoppable(match is_virtual {
                true => "it is virtual, and not in an execution event",
                false => "it may run on into the JDK's internals before it throws",
            }));
        }
        self.send_stop(thread, exception)
    }

    /// Compiled code does not throw at a jump, a monitor's entry or a handler's. It goes on to its next return or call
    /// into the JVM. A virtual thread may change carrier first, and a stop keeps it from leaving one to a monitor's owner.
    fn throws_at_once(&self, thread: &JThread<'_>, is_virtual: bool) -> Result<bool> {
        let method = self.frame(thread, 0)?.method();
        let is_native = self.is_method_native(method)?;
        if self.is_current_thread(thread)? {
            return Ok(!ThreadFlag::DefersStop.is_current()
                && (!is_virtual
                    || ThreadFlag::Executing.is_current()
                    || (is_native && !self.is_jdk_method(method)?)));
        }
        let (key, uses) = (self.thread_key(thread)?, frame_uses());
        Ok(uses.contains(&FrameUse::Parked(key))
            || (is_native && !is_virtual && !uses.contains(&FrameUse::Pinned(key))))
    }

    /// Suspends the thread again and again, until it can be stopped.
    fn stop_at_a_harmless_place(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
        self.add_capabilities(Capabilities::SUSPEND).map_err(|error| {
            let message = format_args!("a thread that runs is suspended to be stopped, and {error}");
            Error::with_code(ErrorCode::NOT_AVAILABLE, message)
        })?;
        let (mut looks_in_a_row, mut sent) = (0, Ok(()));
        let mut try_here = |has_run: bool| {
            let _alive = self.keep_alive(thread)?;
            let looks = mem::take(&mut looks_in_a_row);
            self.stop_in_place(thread, exception, &mut || {
                looks_in_a_row = looks + usize::from(has_run);
                looks >= LOOKS
            })
        };
        // The other two come when another thread resumes it meanwhile.
        let may_pass = |error: &Error| {
            matches!(error.code(), Some(ErrorCode::OPAQUE_FRAME | ErrorCode::THREAD_NOT_SUSPENDED) | None)
        };
        wait_briefly(|| {
            sent = self.while_suspended(thread, &mut try_here);
            !sent.as_ref().is_err_and(may_pass)
        });
        sent
    }

    /// `act` is told whether the thread was running.
    fn while_suspended(&self, thread: &JThread<'_>, act: &mut dyn FnMut(bool) -> Result<()>) -> Result<()> {
        match self.suspend_thread(thread) {
            Err(error) if error.code() == Some(ErrorCode::THREAD_SUSPENDED) => return act(false),
            suspended => suspended?,
        }
        let (acted, mut resumed) = (act(true), Ok(()));
        // Another thread may have found it suspended, and be reading its frames.
        wait_briefly(|| {
            resumed = self.resume_if_suspended(thread);
            resumed.is_ok()
        });
        acted.and(resumed)
    }

    fn send_stop(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
        let _stopping = FrameGuard::new(FrameUse::Stopping(self.thread_key(thread)?))?;
        self.check_not_leaving(thread)?;
        let thread = self.resolve_thread(thread)?;
        // SAFETY: both references are valid, and the exception is a `Throwable`.
        unsafe { call!(self, StopThread, thread.as_raw(), exception.as_raw()) }?;
        // SAFETY: it is a thread.
        self.await_stop(unsafe { thread.view() });
        Ok(())
    }
}
