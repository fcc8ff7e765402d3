//! Keeps a stop, as by `StopThread` or `Thread.stop`, from ending the JVM.
//!
//! Asking HotSpot for the pending exception makes a stop that is on its way pending. It then looks like an exception
//! of the application's, which is put back after each use of JNI. Some events must not return with one.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use jni::objects::JThread;

use super::Jvmti;
use super::jni_scope::set_aside;
use super::memory::Temporary;
use crate::report::report;
use crate::{Capabilities, Error, ErrorCode, EventId, Result};

thread_local! {
    static HAS_RETHROWN: Cell<bool> = const { Cell::new(false) };
}

/// Notes that an exception was put back on this thread.
#[cold]
pub(super) fn note_rethrow() {
    HAS_RETHROWN.set(true);
}

/// The events in the middle of a thread's life that must not return with an exception. None is pending when they
/// begin. HotSpot aborts after the first three, and after the others the JDK loses track of a virtual thread.
const fn defers_stop(event: EventId) -> bool {
    matches!(
        event,
        EventId::EXCEPTION
            | EventId::MONITOR_CONTENDED_ENTER
            | EventId::MONITOR_CONTENDED_ENTERED
            | EventId::VIRTUAL_THREAD_START
            | EventId::VIRTUAL_THREAD_MOUNT
            | EventId::VIRTUAL_THREAD_UNMOUNT
    )
}

/// Call this last in a callback. With an exception pending, HotSpot also aborts after `VMInit`, and JDK 25 never lets
/// the thread be joined after `ThreadEnd`.
#[inline(always)]
pub fn settle_stop(jvmti: &Jvmti, event: EventId) {
    let is_fragile = defers_stop(event)
        || matches!(
            event,
            EventId::VM_INIT | EventId::VM_DEATH | EventId::THREAD_END | EventId::VIRTUAL_THREAD_END
        );
    if is_fragile && HAS_RETHROWN.take() {
        take_stop(jvmti, event);
    }
    if event == EventId::VM_INIT {
        jvmti.0.has_started.store(true, Relaxed);
    }
}

impl Jvmti {
    /// Refuses a stop that would be thrown in the JVM's own code.
    pub(super) fn admit_stop(&self) -> Result<()> {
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
    pub(super) fn check_stoppable(&self, thread: &JThread<'_>) -> Result<()> {
        let refuse = |reason: &str| {
            Err(Error::with_code(
                ErrorCode::OPAQUE_FRAME,
                format_args!("the thread cannot be stopped: {reason}"),
            ))
        };
        let frames = self.frames(thread, usize::MAX)?;
        for frame in &frames {
            let class = self.declaring_class(frame.method())?;
            // SAFETY: it is a class.
            if !self.is_jdk_class(unsafe { class.view() })? {
                return Ok(());
            }
            let name = self.method_name(frame.method())?;
            let is_scheduler = ["java.lang.VirtualThread", "jdk.internal.vm."]
                .iter()
                .any(|prefix| name.class().starts_with(prefix));
            if is_scheduler || name.name() == "<clinit>" {
                return refuse(&format!("it is in {name}"));
            }
        }
        // A thread's last events come when it has no frames left.
        if frames.is_empty() && self.is_current_thread(thread)? {
            return Ok(());
        }
        refuse("it runs none of the application's code")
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
        _ if defers_stop(event) => {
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
        // The thread or the JVM is ending anyway.
        _ => {}
    }
}
