//! Keeps a stop, as by `StopThread` or `Thread.stop`, from ending the JVM.
//!
//! Asking HotSpot for the pending exception makes a stop that is on its way pending. It then looks like an exception
//! of the application's, which is put back after each use of JNI. Some events must not return with one.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use jni::objects::{JThread, JThrowable};
use jvmti_classfile::{may_hold_lock, returns_at};
use jvmti_core::__private::report::report;

use crate::env::Jvmti;
use crate::env::memory::Temporary;
use crate::env::pending::{has_rethrown, is_pending, set_aside};
use crate::env::polling::wait_briefly;
use crate::env::thread_flags::{ThreadFlag, defers_stop};
use crate::functions::frames::callers::ExceptionPath;
use crate::functions::frames::guards::{FrameGuard, FrameUse, frame_uses};
use crate::{Capabilities, Error, ErrorCode, EventId, EventMask, Frame, Result, VmKind};

thread_local! {
    /// The frame that the thread last left, if a handler there may count on a lock.
    static LEFT_BLOCK: Cell<Option<Frame>> = const { Cell::new(None) };
    /// Shows other threads the frame that this one last left.
    static LEFT: Cell<Option<FrameGuard>> = const { Cell::new(None) };
}

pub(crate) fn unstoppable(reason: &str) -> Error {
    Error::with_code(ErrorCode::OPAQUE_FRAME, format_args!("the thread cannot be stopped: {reason}"))
}

/// Call this last in a callback. With an exception pending, HotSpot aborts after `Exception`, `VMInit` or a contended
/// monitor, it frees a class that it has listed after `ClassLoad`,
/// the JDK loses track of a virtual thread that changes carrier, and JDK 25 never lets
/// the thread be joined after `ThreadEnd`.
///
/// Only on the slow path can a thread be about to leave its frame. The exception would then stay pending in the
/// caller, whose compiled code has no handler for it.
#[inline(always)]
pub(crate) fn defer_stop(jvmti: &Jvmti, event: EventId, is_slow: bool) {
    if is_slow && EventMask::RETURNS_TO_FRAME.contains(event) && ThreadFlag::Leaving.is_current() {
        LEFT_BLOCK.set(jvmti.frame_in_block());
        // It fails only once the JVM has ended.
        let _ = jvmti.bar_stops();
        take_stop(jvmti, event);
    } else if is_slow && EventMask::RETURNS_TO_FRAME.contains(event) && !ThreadFlag::OwnJni.is_current() {
        LEFT_BLOCK.set(None);
    } else if is_slow
        && EventMask::ENDS_FRAME.contains(event)
        && !ThreadFlag::OwnJni.is_current()
        && jvmti.is_leaving_block()
    {
        take_stop(jvmti, event);
    }
    if defers_stop(event) && has_rethrown() {
        take_stop(jvmti, event);
    }
    if event == EventId::VM_INIT {
        jvmti.0.has_started.store(true, Relaxed);
    }
}

impl Jvmti {
    /// Refuses a stop that would be thrown in the JVM's own code.
    pub(crate) fn admit_stop(&self, exception: &JThrowable<'_>) -> Result<()> {
        if exception.is_null() {
            return Err(Error::with_code(ErrorCode::INVALID_OBJECT, "a thread cannot be stopped with null"));
        }
        // Without JNI, the current thread is one of the JVM's own.
        self.admit_jni()?;
        // Up to JDK 11 a stop arrives some time later, and by then the main thread has left the event.
        if !self.0.has_started.load(Relaxed) {
            return Err(Error::with_code(
                ErrorCode::WRONG_PHASE,
                "no thread can be stopped until `VmInit` is over",
            ));
        }
        Ok(())
    }

    /// Refuses to stop a thread in JDK code that the JVM itself depends on.
    pub(crate) fn check_stoppable(&self, thread: &JThread<'_>) -> Result<()> {
        self.check_not_leaving(thread)?;
        if self.is_current_thread(thread)? {
            self.refuse_while_attaching()?;
        }
        match self.exception_path(thread)? {
            ExceptionPath::ToApplication => Ok(()),
            ExceptionPath::Through(name) => Err(unstoppable(&format!("it is in {name}"))),
            ExceptionPath::OutOf(_) => Err(unstoppable("it runs none of the application's code")),
        }
    }

    pub(crate) fn check_not_leaving(&self, thread: &JThread<'_>) -> Result<()> {
        if self.is_leaving(thread)? {
            return Err(unstoppable("it is about to leave its frame"));
        }
        Ok(())
    }

    /// Old HotSpot only queues a stop, and a check for one would miss it. An operation that is queued later waits.
    pub(crate) fn await_stop(&self, thread: &JThread<'_>) {
        if self.version().jdk() < 17 && self.vm_kind() == VmKind::HotSpot {
            // It fails only if the thread has ended.
            let _ = self.stacks(&[thread], 0);
        }
    }

    /// Whether the current thread's `MethodExit` or `FramePop` is for a forced return that has released a lock on
    /// which a handler counts. That of a `synchronized` block would fail and retry for ever, and compiled code crashes.
    pub(crate) fn is_leaving_block(&self) -> bool {
        let Some(left) = LEFT_BLOCK.get() else { return false };
        let is_same = self.frame(&JThread::null(), 0).is_ok_and(|frame| frame == left);
        LEFT_BLOCK.set(is_same.then_some(left));
        is_same
    }

    /// As that, for a return that any agent has forced. Call it while the innermost frame returns.
    pub(crate) fn is_return_from_block(&self) -> bool {
        // A return at another instruction is forced.
        let is_forced = |frame: Frame| {
            let code = self.bytecodes(frame.method()).unwrap_or_default();
            !returns_at(&code, frame.location() as usize)
        };
        self.frame_in_block().is_some_and(is_forced)
    }

    /// The current thread's innermost frame, if a handler there may count on a lock.
    fn frame_in_block(&self) -> Option<Frame> {
        self.frame(&JThread::null(), 0).ok().filter(|&frame| self.catches_under_lock(frame))
    }

    /// Whether the frame may be inside a `synchronized` block, or inside a `try` of a `synchronized` method.
    pub(crate) fn catches_under_lock(&self, frame: Frame) -> bool {
        let (Ok(code), Ok(location)) = (self.bytecodes(frame.method()), frame.location().try_into()) else {
            return false;
        };
        may_hold_lock(&code, location)
            || (self.is_synchronized(frame.method()) && self.is_covered(frame, &code))
    }

    fn is_leaving(&self, thread: &JThread<'_>) -> Result<bool> {
        if self.is_current_thread(thread)? {
            return Ok(ThreadFlag::Leaving.is_current() || self.is_leaving_block());
        }
        let key = self.thread_key(thread)?;
        let marks = frame_uses().clone();
        Ok(marks.into_iter().any(|mark| match mark {
            FrameUse::Leaving { thread, .. } | FrameUse::Warned(thread) => thread == key,
            FrameUse::Left(other, left) => other == key && self.frame(thread, 0).is_ok_and(|top| top == left),
            _ => false,
        }))
    }

    /// Has stops refused until the current thread has left its frame, and waits for one that has passed that check.
    #[cold]
    fn bar_stops(&self) -> Result<()> {
        let key = self.thread_key(&JThread::null())?;
        let left = FrameGuard::new(FrameUse::Left(key, self.frame(&JThread::null(), 0)?))?;
        _ = LEFT.try_with(|last| last.set(Some(left)));
        wait_briefly(|| !frame_uses().contains(&FrameUse::Stopping(key)));
        Ok(())
    }

    /// Whether the current thread has an exception pending, or a stop on its way.
    pub(crate) fn is_about_to_throw(&self) -> Result<bool> {
        self.admit_jni()?;
        let jni = self.attached_jni()?;
        // SAFETY: JNI is usable.
        Ok(unsafe { is_pending(jni) })
    }
}

#[cold]
fn take_stop(jvmti: &Jvmti, event: EventId) {
    let Ok(jni) = jvmti.admit_jni().and_then(|()| jvmti.attached_jni()) else { return };
    // SAFETY: JNI is usable, and the result is null or a new local reference.
    let stop = unsafe { Temporary::new(jvmti, set_aside(jni)) };
    if stop.as_raw().is_null() {
        return;
    }
    match event {
        _ if EventMask::RESENDS_STOP.contains(event) => {
            // No JNI call that looks for exceptions follows, so this time it waits for Java code.
            let send = || {
                let thread = jvmti.resolve_thread(&Default::default())?;
                // SAFETY: both references are valid, and what was pending is a `Throwable`.
                unsafe { call!(jvmti, StopThread, thread.as_raw(), stop.as_raw()) }
            };
            if let Err(error) = jvmti.with_free_capability(Capabilities::SIGNAL_THREAD, send) {
                report(format_args!("a thread was stopped during {event}, and goes on: {error}"));
            }
        }
        EventId::VM_INIT => report(format_args!("a thread was stopped during {event}, and goes on")),
        _ if EventMask::RETURNS_TO_FRAME.contains(event) || EventMask::ENDS_FRAME.contains(event) => {
            report(format_args!("a thread leaves its frame after {event}, and does not get its exception"));
        }
        // The thread or the JVM is ending anyway.
        _ => {}
    }
}
