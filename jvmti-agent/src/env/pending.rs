//! Setting the thread's pending exception aside, and putting it back.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::sys;

thread_local! {
    static HAS_RETHROWN: Cell<bool> = const { Cell::new(false) };
    /// Whether this crate has left an exception pending since it last set one aside.
    static IS_LEFT_PENDING: Cell<bool> = const { Cell::new(false) };
}

/// Whether that ever held for any thread. Until then nobody pays for a thread-local, which takes a call.
static WAS_LEFT_PENDING: AtomicBool = AtomicBool::new(false);

fn note_pending(is_pending: bool) {
    IS_LEFT_PENDING.set(is_pending);
    if is_pending && !WAS_LEFT_PENDING.load(Relaxed) {
        WAS_LEFT_PENDING.store(true, Relaxed);
    }
}

#[inline(never)]
fn is_left_pending() -> bool {
    IS_LEFT_PENDING.get()
}

/// Runs `f`, whose JNI calls are not allowed with an exception pending, and throw none.
///
/// It sets aside only one that this crate has left, such as a stop that an earlier handler's check made pending.
/// So it usually makes no JNI call of its own, and makes no stop pending.
///
/// # Safety
/// JNI is usable.
#[inline]
pub(crate) unsafe fn without_pending<T>(jni: *mut sys::JNIEnv, f: impl FnOnce() -> T) -> T {
    // SAFETY: the caller vouches for `jni`.
    let pending = (WAS_LEFT_PENDING.load(Relaxed) && is_left_pending()).then(|| unsafe { set_aside(jni) });
    let result = f();
    // SAFETY: as above, and `pending` comes from `set_aside`.
    pending.inspect(|&pending| unsafe { restore(jni, pending) });
    result
}

/// Whether an exception is pending. A stop that was on its way now is.
///
/// # Safety
/// JNI is usable.
pub(crate) unsafe fn is_pending(jni: *mut sys::JNIEnv) -> bool {
    // SAFETY: this may be called while an exception is pending.
    let is_pending = unsafe { raw_jni!(jni, ExceptionCheck) };
    note_pending(is_pending);
    is_pending
}

/// Makes `exception` pending, in place of an earlier one or of a stop that has just arrived.
///
/// # Safety
/// JNI is usable, and `exception` is a reference to a `Throwable`.
pub(crate) unsafe fn throw(jni: *mut sys::JNIEnv, exception: sys::jthrowable) {
    // SAFETY: the caller vouches for both, and nothing is pending at the throw.
    unsafe {
        restore(jni, std::ptr::null_mut());
        raw_jni!(jni, Throw, exception);
    }
    note_pending(true);
}

/// Whether an exception was put back on this thread since the last call.
#[inline]
pub(crate) fn has_rethrown() -> bool {
    HAS_RETHROWN.take()
}

/// Clears the pending exception, and gives a local reference to it or null.
///
/// # Safety
/// JNI is usable.
pub(crate) unsafe fn set_aside(jni: *mut sys::JNIEnv) -> sys::jthrowable {
    IS_LEFT_PENDING.set(false);
    // SAFETY: both functions may be called while an exception is pending.
    unsafe {
        let pending = raw_jni!(jni, ExceptionOccurred);
        if !pending.is_null() {
            raw_jni!(jni, ExceptionClear);
        }
        pending
    }
}

/// Makes `pending`, or nothing if it is null, the pending exception.
///
/// # Safety
/// JNI is usable, and `pending` is null or a local reference to a `Throwable`, which this deletes.
pub(crate) unsafe fn restore(jni: *mut sys::JNIEnv, pending: sys::jthrowable) {
    // SAFETY: the caller vouches for both.
    unsafe {
        // Clearing when nothing is pending would tell HotSpot that the application's exception was caught.
        if raw_jni!(jni, ExceptionCheck) {
            raw_jni!(jni, ExceptionClear);
        }
        if !pending.is_null() {
            HAS_RETHROWN.set(true);
            note_pending(true);
            raw_jni!(jni, Throw, pending);
            raw_jni!(jni, DeleteLocalRef, pending);
        }
    }
}
