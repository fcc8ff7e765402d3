//! Setting the thread's pending exception aside, and putting it back.

use std::cell::Cell;

use crate::sys;

thread_local! {
    static HAS_RETHROWN: Cell<bool> = const { Cell::new(false) };
    static IS_PUT_BACK: Cell<bool> = const { Cell::new(false) };
}

/// Whether an exception was put back since one was last set aside. Asking this makes no JNI call.
pub(crate) fn is_put_back() -> bool {
    IS_PUT_BACK.get()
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
    IS_PUT_BACK.set(false);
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
            IS_PUT_BACK.set(true);
            raw_jni!(jni, Throw, pending);
            raw_jni!(jni, DeleteLocalRef, pending);
        }
    }
}
