//! How far a detach has come, as the functions that it must outlast see it.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

use super::Jvmti;
use super::thread_key::ThreadKey;
use crate::{Error, ErrorCode, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// Somebody has asked for it.
    Wanted = 1,
    /// No thread is suspended and no method selected any more.
    Undoing,
    /// No event is turned on any more.
    Silent,
    /// The last handler has run. No capability is added, and no thread attached.
    Detached,
}

#[derive(Default)]
pub(crate) struct Detaching {
    stage: AtomicU8,
    changes: AtomicUsize,
    /// Held over the load, a `Reattach` and the detach.
    pub(crate) turn: Mutex<()>,
    /// Detaches the agent, once that has loaded.
    pub(crate) run: OnceLock<Box<dyn Fn() -> Result<()> + Send + Sync>>,
    /// The threads that the agent has suspended. Before JDK 20, Java can suspend one too.
    pub(crate) suspended: Mutex<HashSet<ThreadKey>>,
    pub(crate) resume_threads: Undo,
    pub(crate) clear_breakpoints: Undo,
    pub(crate) clear_access_watches: Undo,
    pub(crate) clear_modification_watches: Undo,
}

/// A step of the detach. The function that makes it necessary sets it, so an agent links only the steps that it needs.
#[derive(Default)]
pub(crate) struct Undo(OnceLock<fn(&Jvmti) -> Result<()>>);

impl Undo {
    /// Call it before the change begins.
    pub(crate) fn set(&self, step: fn(&Jvmti) -> Result<()>) {
        self.0.get_or_init(|| step);
    }

    pub(crate) fn run(&self, jvmti: &Jvmti) -> Result<()> {
        self.0.get().map_or(Ok(()), |step| step(jvmti))
    }
}

/// A call that the detach waits for, so that it can undo it.
#[must_use]
pub(crate) struct Change<'a>(&'a AtomicUsize);

impl Drop for Change<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Jvmti {
    pub(crate) fn has_reached(&self, stage: Stage) -> bool {
        self.0.detaching.stage.load(SeqCst) >= stage as u8
    }

    /// Says whether it had not come that far yet.
    pub(crate) fn reach_stage(&self, stage: Stage) -> bool {
        self.0.detaching.stage.fetch_max(stage as u8, SeqCst) < stage as u8
    }

    pub(crate) fn refuse_from(&self, stage: Stage) -> Result<()> {
        if self.has_reached(stage) {
            return Err(Error::with_code(ErrorCode::INVALID_ENVIRONMENT, "the agent is detached"));
        }
        Ok(())
    }

    pub(crate) fn count_change(&self) -> Change<'_> {
        self.0.detaching.changes.fetch_add(1, SeqCst);
        Change(&self.0.detaching.changes)
    }

    /// As `count_change`, for one that would come too late to be undone.
    pub(crate) fn begin_change(&self) -> Result<Change<'_>> {
        let change = self.count_change();
        self.refuse_from(Stage::Undoing).map(|()| change)
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.0.detaching.changes.load(SeqCst) > 0
    }
}
