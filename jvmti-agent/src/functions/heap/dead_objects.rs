//! Keeps an iteration from changing tags in a way that the collector cannot take.
//!
//! CMS, and G1 on JDK 8 or without class unloading, drop the tags of dead objects in one pause and free the objects
//! later. An iteration between the two shows them, and a tag that it sets would point to whatever takes their place.
//! Nothing tells those objects apart.
//!
//! Before JDK 16, ZGC starts an iteration from the table of tags, which must then neither gain nor lose an entry.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::humongous::{MAY_BE_TAGGED, Turn};
use super::items::HeapTags;
use super::walker::Walk;
use crate::env::Jvmti;
use crate::{Error, ErrorCode, Result, VmKind};

const NOT_UNLOADING: &str = "this G1 without class unloading";

pub(super) struct DeadObjects {
    /// The collector, if it shows them.
    collector: Option<&'static str>,
    /// Whether the collector is going through the tags meanwhile.
    reads_tags: bool,
    was_undone: AtomicBool,
    turn: Option<Turn>,
}

impl Jvmti {
    pub(super) fn dead_objects(&self) -> Result<DeadObjects> {
        let is = |flag, value| {
            // SAFETY: each flag is a `bool` that is settled before the heap exists.
            self.vm_kind() == VmKind::HotSpot && unsafe { self.boolean_flag(flag) } == Some(value)
        };
        let uses = |flag| is(flag, true);
        let collector = match self.version().jdk() {
            ..11 if uses(c"UseG1GC") => Some("G1 before JDK 11"),
            ..14 if uses(c"UseConcMarkSweepGC") => Some("CMS"),
            ..17 if uses(c"UseG1GC") && is(c"ClassUnloadingWithConcurrentMark", false) => Some(NOT_UNLOADING),
            ..21 if uses(c"UseG1GC") && is(c"ClassUnloading", false) => Some(NOT_UNLOADING),
            _ => None,
        };
        let reads_tags = self.version().jdk() < 16 && uses(c"UseZGC");
        Ok(DeadObjects { collector, reads_tags, was_undone: false.into(), turn: self.turn_among_fillers()? })
    }
}

impl DeadObjects {
    /// Runs `visit` for an object. If that gave the object its first tag, or under ZGC took its tag, it is undone and
    /// the walk ends.
    pub(super) fn watch(&self, object: HeapTags<'_>, visit: impl FnOnce() -> Walk) -> Walk {
        /// Also after a panic.
        struct Undo<'a>(HeapTags<'a>, i64);

        impl Undo<'_> {
            fn is_due(&self) -> bool {
                (self.0.tag() == 0) != (self.1 == 0)
            }
        }

        impl Drop for Undo<'_> {
            fn drop(&mut self) {
                if self.is_due() {
                    self.0.set_tag(self.1);
                }
            }
        }

        struct Note<'a>(HeapTags<'a>);

        impl Drop for Note<'_> {
            fn drop(&mut self) {
                if self.0.tag() != 0 {
                    MAY_BE_TAGGED.store(true, Relaxed);
                }
            }
        }

        let _note = (self.turn.is_some() && object.tag() == 0).then(|| Note(object));
        if !self.reads_tags && (self.collector.is_none() || object.tag() != 0) {
            return visit();
        }
        let undo = Undo(object, object.tag());
        let next = visit();
        if !undo.is_due() {
            return next;
        }
        self.was_undone.store(true, Relaxed);
        Walk::Abort
    }

    /// Call this after the walk.
    pub(super) fn check(&self) -> Result<()> {
        if !self.was_undone.load(Relaxed) {
            Ok(())
        } else if self.reads_tags {
            let message =
                "under ZGC before JDK 16, an iteration cannot add or remove a tag; use `follow_references`";
            Err(Error::with_code(ErrorCode::NOT_AVAILABLE, message))
        } else {
            self.refuse("give an object its first tag")
        }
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
