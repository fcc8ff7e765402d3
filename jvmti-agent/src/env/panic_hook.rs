//! Turns a panic into one line.
//!
//! Rust's own hook would print a second message, and with `RUST_BACKTRACE` it needs more stack than a callback
//! near a `StackOverflowError` has.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{panic, thread};

use jvmti_core::__private::panics::{describe, is_catching, note_panic};

use super::state::is_attached;
use crate::env::thread_flags::ThreadFlag;
use crate::report::{log_failure, report_failure, report_to_stderr};
use crate::sys;

/// Keeps the panic of a handler for `describe`. One on a thread of the agent's is printed at once, because a runtime may
/// catch it: as usual on a thread of Rust's, and in one line on one from `spawn_thread`.
///
/// # Safety
/// `vm` is a `JavaVM` that lasts as long as the process.
pub(crate) unsafe fn install_hook(vm: *mut sys::JavaVM) {
    static VM: AtomicPtr<sys::JavaVM> = AtomicPtr::new(std::ptr::null_mut());
    static INSTALL: Once = Once::new();
    VM.store(vm, Relaxed);
    INSTALL.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let is_in_event =
                [ThreadFlag::Restricted, ThreadFlag::NoJni].into_iter().any(ThreadFlag::is_current);
            // SAFETY: `VM` was set above to the caller's `JavaVM`.
            let is_javas = || !ThreadFlag::Attached.is_current() && unsafe { is_attached(VM.load(Relaxed)) };
            if is_catching() || is_in_event {
                note_panic(info);
            } else if let Some(name) = AGENT_THREAD.get() {
                // SAFETY: `on_agent_thread` keeps the name while it is set.
                let name = unsafe { &*name };
                let (place, message) =
                    (info.location(), info.payload_as_str().unwrap_or("a value that is not a message"));
                let place = place.map(|place| format!(" at {place}")).unwrap_or_default();
                note_panic(info);
                HAS_PRINTED.set(true);
                // A logger that panicked in here would abort the process.
                report_to_stderr(format_args!("thread `{name}` panicked{place}: {message}"));
            } else if is_javas() && thread::current().name().is_none() {
                // A runtime may attach its threads for good, but it names them. The JVM's have no name here.
                note_panic(info);
            } else {
                usual(info);
            }
        }));
    });
}

thread_local! {
    static AGENT_THREAD: Cell<Option<*const str>> = const { Cell::new(None) };
    static HAS_PRINTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs the body of a thread from `spawn_thread`. It gives `None` after a panic, which it has reported.
pub(crate) fn on_agent_thread<T>(name: &str, body: impl FnOnce() -> T) -> Option<T> {
    AGENT_THREAD.set(Some(name));
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(body));
    AGENT_THREAD.set(None);
    let report = if HAS_PRINTED.get() { log_failure } else { report_failure };
    outcome.map_err(|payload| report(format_args!("thread `{name}` {}", describe(payload)))).ok()
}
