//! Where a thread can be stopped, and sending the stop.

use jni::objects::{JThread, JThrowable};
use jvmti_classfile::{is_at_monitor, jumps_to_itself};

use super::async_exceptions::unstoppable;
use crate::env::Jvmti;
use crate::env::thread_flags::ThreadFlag;
use crate::functions::frames::guards::{FrameGuard, FrameUse, frame_uses};
use crate::{Result, VmKind};

pub(crate) const LATE: &str = "it may run on into the JDK's internals before it throws";

/// The native methods that only wait. Any other may call Java, such as a class's initializer, and get the stop there.
const WAITS: [&str; 5] = [
    "java.lang.Object.wait",
    "java.lang.Thread.sleep",
    "java.lang.Thread.yield",
    "jdk.internal.misc.Unsafe.park",
    "sun.misc.Unsafe.park",
];

impl Jvmti {
    /// As [`stop_thread`](Self::stop_thread), wherever the thread is, and without suspending it. A virtual thread must
    /// be suspended or the current one.
    ///
    /// # Safety
    /// Until the exception arrives, the thread runs no code that it would harm: none that frees native memory, no
    /// cleaner, no upcall from a foreign function, and none that the JVM runs for itself, as when a thread attaches. A
    /// virtual thread does not change carrier or wait for a monitor until then. Inside a `try` or `synchronized` block of
    /// the code that it runs, which may be from before a redefinition, it arrives at an instruction that can throw.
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
    pub(crate) fn may_move_on(&self, thread: &JThread<'_>) -> Result<bool> {
        let is_running = |state: crate::ThreadState| state.is_alive() && !state.is_suspended();
        Ok(self.vm_kind() == VmKind::HotSpot
            && !self.is_current_thread(thread)?
            && is_running(self.thread_state(thread)?)
            && !self.is_virtual(thread)?)
    }

    /// Refuses a thread in which an exception would do harm now.
    pub(crate) fn check_place_is_harmless(&self, thread: &JThread<'_>) -> Result<()> {
        match self.delicate_method(thread, 0)? {
            Some(name) => Err(unstoppable(&format!("it is in {name}"))),
            None => self.check_stoppable(thread),
        }
    }

    /// Checks that the current thread, or one that is suspended, can be stopped for as long as the result lives.
    pub(crate) fn check_stop(&self, thread: &JThread<'_>) -> Result<Option<FrameGuard>> {
        let is_hotspot = self.vm_kind() == VmKind::HotSpot;
        let still = if is_hotspot { self.keep_still(thread)? } else { None };
        self.check_place_is_harmless(thread)?;
        let is_virtual = self.is_virtual(thread)?;
        if is_hotspot && !self.throws_at_once(thread, is_virtual)? {
            return Err(unstoppable(if is_virtual {
                "it is virtual, and not in an execution event"
            } else {
                LATE
            }));
        }
        if let Some(hazard) = self.exception_hazard(self.frame(thread, 0)?)? {
            return Err(unstoppable(hazard));
        }
        Ok(still)
    }

    /// Compiled code does not throw at a jump, a monitor's entry or a handler's. It goes on to its next return or call
    /// into the JVM. A virtual thread may change carrier first, and a stop keeps it from leaving one to a monitor's owner.
    fn throws_at_once(&self, thread: &JThread<'_>, is_virtual: bool) -> Result<bool> {
        if self.is_current_thread(thread)? {
            let method = self.frame(thread, 0)?.method();
            return Ok(!ThreadFlag::DefersStop.is_current()
                && (!is_virtual
                    || ThreadFlag::Executing.is_current()
                    || (self.is_method_native(method)? && !self.is_jdk_method(method)?)));
        }
        let is_at_rest = !is_virtual && self.is_at_rest(thread)?;
        let (key, uses) = (self.thread_key(thread)?, frame_uses());
        Ok(uses.contains(&FrameUse::Parked(key)) || (is_at_rest && !uses.contains(&FrameUse::Pinned(key))))
    }

    /// Whether the thread would reach no other instruction before a stop: it waits, or is in an empty loop.
    pub(crate) fn is_at_rest(&self, thread: &JThread<'_>) -> Result<bool> {
        let frame = self.frame(thread, 0)?;
        if !self.is_method_native(frame.method())? {
            return Ok(jumps_to_itself(&self.bytecodes(frame.method())?, frame.location() as usize));
        }
        let name = self.method_name(frame.method())?.to_string();
        Ok(WAITS.iter().any(|prefix| name.starts_with(prefix)))
    }

    /// Whether the thread is blocked at a `synchronized` block or method. One that is woken from a wait, as for a
    /// class's initialization, is blocked too, but has no event when it gets the monitor.
    pub(crate) fn is_entering_monitor(&self, thread: &JThread<'_>) -> Result<bool> {
        if !self.thread_state(thread)?.is_blocked() {
            return Ok(false);
        }
        let frame = self.frame(thread, 0)?;
        let (method, location) = (frame.method(), frame.location());
        Ok(!self.is_method_native(method)?
            && (is_at_monitor(&self.bytecodes(method)?, location as usize)
                || (location <= 0 && self.method_modifiers(method)?.is_synchronized()))
            && self.thread_state(thread)?.is_blocked())
    }

    pub(crate) fn send_stop(&self, thread: &JThread<'_>, exception: &JThrowable<'_>) -> Result<()> {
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
