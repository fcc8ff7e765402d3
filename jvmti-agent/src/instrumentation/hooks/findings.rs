//! What came of a selection: whether it has matched, and what it had to leave alone.
#![forbid(unsafe_code)]

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::LeftAlone;
use crate::instrumentation::lock;

#[derive(Default)]
pub(crate) struct Findings {
    pub(super) has_matched: AtomicBool,
    pub(super) has_matched_without_code: AtomicBool,
    pub(super) left_alone: Mutex<HashSet<LeftAlone>>,
}

impl Findings {
    pub(crate) fn note_match(&self) {
        if !self.has_matched.load(Relaxed) {
            self.has_matched.store(true, Relaxed);
        }
    }

    pub(crate) fn note_match_without_code(&self) {
        self.has_matched_without_code.store(true, Relaxed);
    }

    /// Classes that were left alone as a whole have been woven after all.
    pub(crate) fn forget(&self, is_woven: impl Fn(&str) -> bool) {
        lock(&self.left_alone).retain(|item| item.method.is_some() || !is_woven(&item.class));
    }
}
