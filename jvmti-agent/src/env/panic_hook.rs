//! Turns a panic into one line.
//!
//! Rust's own hook would print a second message, and with `RUST_BACKTRACE` it needs more stack than a callback
//! near a `StackOverflowError` has.

use std::panic;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use jvmti_core::__private::panics::{is_catching, note_panic};

use super::state::is_attached;
use crate::env::thread_flags::ThreadFlag;
use crate::sys;

/// Keeps the panics of the JVM's threads for `describe`. Those of Rust's own threads are printed as usual.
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
            let is_ours = is_catching() || [ThreadFlag::Restricted, ThreadFlag::NoJni].into_iter().any(ThreadFlag::is_current)
                // SAFETY: `VM` was set above to the caller's `JavaVM`.
                || (!ThreadFlag::Attached.is_current() && unsafe { is_attached(VM.load(Relaxed)) });
            if is_ours {
                note_panic(info);
            } else {
                usual(info);
            }
        }));
    });
}
