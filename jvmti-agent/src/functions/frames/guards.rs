//! What is being done to which thread, so that a frame that was checked is still there when it is used.
//!
//! Nothing waits for a mark to go: the thread that made it may itself be suspended.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jni::objects::JThread;

use crate::env::Jvmti;
use crate::{Error, ErrorCode, Result, sys};

/// A thread's identity hash, which can be compared without calling the JVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ThreadKey(sys::jint);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// Another thread is working on its frames.
    Inspected(ThreadKey),
    /// It is being resumed.
    Resuming(ThreadKey),
    ResumingAllVirtual,
    /// It has suspended itself at a point where it cannot leave its frame.
    Pinned(ThreadKey),
    /// It has suspended itself in a handler.
    Parked(ThreadKey),
    /// It is parked, and must run no Java in the rest of its handler.
    Warned(ThreadKey),
    /// It will leave its frame when it is resumed.
    Leaving {
        thread: ThreadKey,
        is_virtual: bool,
    },
}

impl Mark {
    fn excludes(self, other: Self) -> bool {
        match (self, other) {
            (Self::Inspected(one), Self::Resuming(other)) => one == other,
            (Self::Inspected(_), Self::ResumingAllVirtual) => true,
            _ => false,
        }
    }
}

/// Never held over a call to the JVM.
pub(crate) fn marks() -> MutexGuard<'static, Vec<Mark>> {
    static MARKS: Mutex<Vec<Mark>> = Mutex::new(Vec::new());
    MARKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes one such mark, and says whether there was one.
pub(crate) fn unmark(mark: Mark) -> bool {
    let mut marks = marks();
    marks.iter().position(|&found| found == mark).map(|index| marks.swap_remove(index)).is_some()
}

/// A mark that goes when this is dropped.
pub(crate) struct Marked(Mark);

impl Marked {
    pub(crate) fn new(mark: Mark) -> Result<Self> {
        let mut marks = marks();
        if marks.iter().any(|&other| mark.excludes(other) || other.excludes(mark)) {
            return Err(Error::msg("one thread is resuming a thread whose frames another is using"));
        }
        marks.push(mark);
        Ok(Self(mark))
    }
}

impl Drop for Marked {
    fn drop(&mut self) {
        unmark(self.0);
    }
}

impl Jvmti {
    pub(crate) fn thread_key(&self, thread: &JThread<'_>) -> Result<ThreadKey> {
        let thread = self.resolve_thread(thread)?;
        // SAFETY: the reference is valid.
        unsafe { get!(self, GetObjectHashCode, thread.as_raw()) }.map(ThreadKey)
    }

    /// Keeps a suspended thread from being resumed. The current thread needs no mark.
    pub(crate) fn keep_still(&self, thread: &JThread<'_>) -> Result<Option<Marked>> {
        if self.is_current_thread(thread)? {
            return Ok(None);
        }
        let mark = Marked::new(Mark::Inspected(self.thread_key(thread)?))?;
        match self.thread_state(thread)? {
            state if state.is_suspended() => Ok(Some(mark)),
            state if state.is_alive() => Err(Error::with_code(
                ErrorCode::THREAD_NOT_SUSPENDED,
                "the thread is neither suspended nor the current one",
            )),
            _ => Err(Error::with_code(ErrorCode::THREAD_NOT_ALIVE, "the thread is not alive")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_not_resumed_while_it_is_inspected() {
        let (one, other) = (ThreadKey(1), ThreadKey(2));
        let inspection = Marked::new(Mark::Inspected(one)).unwrap();
        assert!(Marked::new(Mark::Resuming(one)).is_err());
        assert!(Marked::new(Mark::ResumingAllVirtual).is_err());
        assert!(Marked::new(Mark::Resuming(other)).is_ok());
        drop(inspection);
        let _resuming = Marked::new(Mark::Resuming(one)).unwrap();
        assert!(Marked::new(Mark::Inspected(one)).is_err());
    }
}
