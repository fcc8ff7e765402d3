//! What is being done to which thread, so that a frame that was checked is still there when it is used.
//!
//! Nothing waits long for a use to go: the thread that made it may itself be suspended.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::env::polling::wait_briefly;
use crate::env::thread_key::ThreadKey;
use crate::{Error, ErrorCode, Frame, GlobalRef, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameUse {
    /// Another thread is working on its frames.
    Inspected(ThreadKey),
    /// It is being resumed.
    Resuming(ThreadKey),
    ResumingAllVirtual,
    /// It is being resumed from its own suspension, and must not begin the next yet.
    Waking(ThreadKey),
    /// It has suspended itself at a point where it cannot leave its frame.
    Pinned(ThreadKey),
    /// It has suspended itself in a handler.
    Parked(ThreadKey),
    /// It is parked and will leave its frame, so it must run no Java in the rest of its handler. This outlasts a resume.
    Warned(ThreadKey),
    /// It will leave its frame when it is resumed.
    Leaving {
        thread: ThreadKey,
        is_virtual: bool,
    },
    /// It has gone from its handler to leave this frame, and is done once it has another on top.
    Left(ThreadKey, Frame),
    /// A stop is being sent to it.
    Stopping(ThreadKey),
    /// Threads are suspended for a moment. These take turns, or two threads could suspend each other.
    Holding,
}

impl FrameUse {
    fn is_refused_during(self, other: Self) -> bool {
        match (self, other) {
            (Self::Inspected(one), Self::Resuming(other)) | (Self::Resuming(one), Self::Inspected(other)) => {
                one == other
            }
            (Self::Inspected(_), Self::ResumingAllVirtual) => true,
            _ => false,
        }
    }
}

/// Never held over a call to the JVM.
pub(crate) fn frame_uses() -> MutexGuard<'static, Vec<FrameUse>> {
    static USES: Mutex<Vec<FrameUse>> = Mutex::new(Vec::new());
    USES.lock().ignore_poison()
}

/// Removes one such use, and says whether there was one.
pub(crate) fn end_use(used: FrameUse) -> bool {
    let mut uses = frame_uses();
    uses.iter().position(|&found| found == used).map(|index| uses.swap_remove(index)).is_some()
}

/// A use that goes when this is dropped.
pub(crate) struct FrameGuard {
    used: FrameUse,
    kept: Option<Arc<Thread>>,
}

type Thread = GlobalRef<JThread<'static>>;

/// Each is put here before its use begins. Never held over a call to the JVM.
static VIRTUAL: Mutex<Vec<(FrameUse, Weak<Thread>)>> = Mutex::new(Vec::new());

/// The virtual threads that are being inspected, or that suspend themselves.
pub(crate) fn virtual_threads_in_use() -> Vec<(FrameUse, Arc<Thread>)> {
    let all = VIRTUAL.lock().ignore_poison().clone();
    let begun = all.into_iter().filter(|(used, _)| frame_uses().contains(used));
    begun.filter_map(|(used, thread)| Some((used, thread.upgrade()?))).collect()
}

impl FrameGuard {
    pub(crate) fn new(used: FrameUse) -> Result<Self> {
        let waits_for = |other: &FrameUse| match (used, *other) {
            (FrameUse::Parked(own) | FrameUse::Pinned(own), FrameUse::Waking(woken)) => own == woken,
            (
                FrameUse::Parked(_) | FrameUse::Pinned(_) | FrameUse::Resuming(_),
                FrameUse::ResumingAllVirtual,
            )
            | (FrameUse::Holding, FrameUse::Holding) => true,
            _ => false,
        };
        let mut free = None;
        wait_briefly(|| {
            free = Some(frame_uses()).filter(|uses| !uses.iter().any(waits_for));
            free.is_some()
        });
        let mut uses = free.unwrap_or_else(frame_uses);
        if uses.iter().any(|&other| used.is_refused_during(other)) {
            return Err(Error::msg("one thread is resuming a thread whose frames another is using"));
        }
        if used == FrameUse::Holding && uses.contains(&used) {
            return Err(Error::msg("another call that suspends threads has not returned within a second"));
        }
        uses.push(used);
        Ok(Self { used, kept: None })
    }
}

impl Drop for FrameGuard {
    fn drop(&mut self) {
        end_use(self.used);
    }
}

impl Jvmti {
    /// Begins a use of a thread, which [`virtual_threads_in_use`] shows if it is virtual.
    pub(crate) fn begin_use(&self, used: FrameUse, thread: &JThread<'_>) -> Result<FrameGuard> {
        let is_virtual = self.is_virtual(thread).unwrap_or(false);
        let kept = is_virtual.then(|| self.global_ref(thread)).transpose()?.map(Arc::new);
        if let Some(kept) = &kept {
            let mut all = VIRTUAL.lock().ignore_poison();
            all.retain(|(_, other)| other.strong_count() > 0);
            all.push((used, Arc::downgrade(kept)));
        }
        let mut guard = FrameGuard::new(used)?;
        guard.kept = kept;
        Ok(guard)
    }

    /// A carrier goes on until its virtual thread has left, and JDK 21 takes that one's frames for the carrier's.
    fn refuse_carrier(&self, thread: &JThread<'_>) -> Result<()> {
        /// More than a carrier has above that frame until it stops.
        const DEPTH: usize = 16;

        let is_carrying = |frame: &Frame| {
            self.method_name(frame.method()).is_ok_and(|name| {
                (name.class(), name.name()) == ("java.lang.VirtualThread", "runContinuation")
            })
        };
        if self.version().jdk() >= 19 && self.frames(thread, DEPTH)?.iter().any(is_carrying) {
            let message = "the thread is carrying a virtual thread; suspend that one";
            return Err(Error::with_code(ErrorCode::OPAQUE_FRAME, message));
        }
        Ok(())
    }

    /// Keeps a suspended thread from being resumed. The current thread needs no use.
    pub(crate) fn keep_still(&self, thread: &JThread<'_>) -> Result<Option<FrameGuard>> {
        if self.is_current_thread(thread)? {
            return Ok(None);
        }
        let used = self.begin_use(FrameUse::Inspected(self.thread_key(thread)?), thread)?;
        match self.thread_state(thread)? {
            state if state.is_suspended() => self.refuse_carrier(thread).map(|()| Some(used)),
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
        let inspection = FrameGuard::new(FrameUse::Inspected(one)).unwrap();
        assert!(FrameGuard::new(FrameUse::Resuming(one)).is_err());
        let all = FrameGuard::new(FrameUse::ResumingAllVirtual).unwrap();
        assert!(FrameGuard::new(FrameUse::Inspected(other)).is_err());
        drop(all);
        assert!(FrameGuard::new(FrameUse::Resuming(other)).is_ok());
        drop(inspection);
        let _resuming = FrameGuard::new(FrameUse::Resuming(one)).unwrap();
        assert!(FrameGuard::new(FrameUse::Inspected(one)).is_err());
    }
}
