//! Keeps an iteration from tagging objects that the collector has already found dead.
//!
//! CMS, and G1 on JDK 8, drop the tags of dead objects in one pause and free the objects later. An iteration between the
//! two shows them, and a tag that it sets would point to whatever takes their place. Nothing tells those objects apart.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::items::HeapTags;
use super::walker::Walk;
use crate::env::Jvmti;
use crate::{Error, ErrorCode, Result, VmKind};

pub(super) struct DeadObjects {
    /// The collector, if it shows them.
    collector: Option<&'static str>,
    was_one_tagged: AtomicBool,
}

impl Jvmti {
    pub(super) fn dead_objects(&self) -> DeadObjects {
        // SAFETY: each flag is a `bool` that is settled before the heap exists.
        let uses =
            |flag| self.vm_kind() == VmKind::HotSpot && unsafe { self.boolean_flag(flag) } == Some(true);
        let collector = match self.version().jdk() {
            ..11 if uses(c"UseG1GC") => Some("G1 before JDK 11"),
            ..14 if uses(c"UseConcMarkSweepGC") => Some("CMS"),
            _ => None,
        };
        DeadObjects { collector, was_one_tagged: false.into() }
    }
}

impl DeadObjects {
    /// Runs `visit` for an object, and ends the walk if that gave the object its first tag.
    pub(super) fn watch(&self, object: HeapTags<'_>, visit: impl FnOnce() -> Walk) -> Walk {
        /// Also after a panic.
        struct Untag<'a>(HeapTags<'a>);

        impl Drop for Untag<'_> {
            fn drop(&mut self) {
                self.0.set_tag(0);
            }
        }

        if self.collector.is_none() || object.tag() != 0 {
            return visit();
        }
        let _untag = Untag(object);
        let next = visit();
        if object.tag() == 0 {
            return next;
        }
        self.was_one_tagged.store(true, Relaxed);
        Walk::Abort
    }

    /// Call this after the walk.
    pub(super) fn check(&self) -> Result<()> {
        if self.was_one_tagged.load(Relaxed) { self.refuse("give an object its first tag") } else { Ok(()) }
    }

    /// The characters of a dead string may be gone already.
    pub(super) fn refuse(&self, what: &str) -> Result<()> {
        self.collector.map_or(Ok(()), |collector| {
            let message = format_args!(
                "under {collector}, an iteration shows objects that are being freed, so it cannot {what}; use `follow_references`"
            );
            Err(Error::with_code(ErrorCode::NOT_AVAILABLE, message))
        })
    }
}
