//! Which thread an argument stands for.

use jni::objects::JThread;

use super::Jvmti;
use super::memory::Temporary;
use crate::{Error, ErrorCode, Result, sys};

/// A thread's identity hash, which can be compared without calling the JVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ThreadKey(pub(crate) sys::jint);

impl Jvmti {
    /// The thread itself, or the current one for null, which not every function accepts.
    pub(crate) fn resolve_thread(&self, thread: &JThread<'_>) -> Result<Temporary<'_>> {
        if thread.is_null() {
            // SAFETY: the result is a new local reference, or null early in the start phase.
            return unsafe { get!(self, GetCurrentThread).map(|thread| Temporary::new(self, thread)) };
        }
        self.thread_argument(thread)?;
        let thread = self.hold(thread)?;
        if thread.as_raw().is_null() {
            return Err(Error::with_code(ErrorCode::INVALID_THREAD, "the thread was garbage collected"));
        }
        Ok(thread)
    }

    pub(crate) fn thread_key(&self, thread: &JThread<'_>) -> Result<ThreadKey> {
        let thread = self.resolve_thread(thread)?;
        // SAFETY: the reference is valid.
        unsafe { get!(self, GetObjectHashCode, thread.as_raw()) }.map(ThreadKey)
    }
}
