//! Bars Java from those instances of an event that interrupt work which the JVM cannot take up a second time.
//!
//! Telling them costs calls, so only the first `with_jni` of an event asks.

use std::cell::Cell;

use super::Jvmti;
use crate::{Error, ErrorCode, Result, sys};

/// Names that work, if the thread is in it. It runs no Java.
///
/// # Safety
/// The `JNIEnv` is the current thread's, and the subject is the one of its [`JavaBar`].
pub(crate) type FindWork = unsafe fn(&Jvmti, *mut sys::JNIEnv, sys::jobject) -> Option<&'static str>;

#[derive(Clone, Copy)]
enum State {
    /// Also once the answer has let Java run, whose own events have other frames on top.
    Open,
    Unasked(FindWork, sys::jobject),
    Barred(&'static str),
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State::Open) };
}

/// Has the state of an outer event.
pub(crate) struct JavaBar(State);

impl JavaBar {
    /// # Safety
    /// `subject` is what `find` takes, and is valid until the result is dropped.
    #[inline]
    pub(crate) unsafe fn new(find: FindWork, subject: sys::jobject) -> Self {
        Self(STATE.replace(State::Unasked(find, subject)))
    }
}

impl Drop for JavaBar {
    #[inline]
    fn drop(&mut self) {
        STATE.set(self.0);
    }
}

impl Jvmti {
    /// # Safety
    /// `jni` is the current thread's.
    pub(super) unsafe fn pass_java_bar(&self, jni: *mut sys::JNIEnv) -> Result<()> {
        if let State::Unasked(find, subject) = STATE.get() {
            STATE.set(State::Open);
            // SAFETY: the caller vouches for the first, and the bar for the second.
            STATE.set(unsafe { find(self, jni, subject) }.map_or(State::Open, State::Barred));
        }
        let State::Barred(work) = STATE.get() else { return Ok(()) };
        Err(Error::with_code(
            ErrorCode::OPAQUE_FRAME,
            format_args!("JNI cannot be used while the JVM {work}"),
        ))
    }
}

/// Whether the error is the current event's refusal, with any context.
pub(crate) fn is_refusal(error: &Error) -> bool {
    matches!(STATE.get(), State::Barred(work) if error.to_string().ends_with(work))
}
