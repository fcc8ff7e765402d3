//! What handlers want changed in a call. A change counts once its handler has returned `Ok`.
#![forbid(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use jni::objects::{JObject, JThrowable};

use crate::GlobalRef;

/// A value that fits its declared type, in the form that the probes pass.
#[derive(Debug)]
pub(crate) struct Checked {
    pub(crate) bits: i64,
    pub(crate) reference: GlobalRef<JObject<'static>>,
}

#[derive(Debug)]
pub(crate) enum Outcome {
    Returns(Checked),
    Throws(GlobalRef<JThrowable<'static>>),
    /// A `TestVm` makes no exception. This has its class and its message.
    #[cfg_attr(not(feature = "testing"), expect(dead_code, reason = "only `TestVm` reads it"))]
    WouldThrow(String),
}

#[derive(Debug)]
pub(crate) enum Proposal {
    Argument(usize, Checked),
    Outcome(Outcome),
}

#[derive(Debug, Default)]
pub(crate) struct Changes {
    proposals: RefCell<Vec<Proposal>>,
    kept: Cell<usize>,
}

/// Where two handlers change the same thing, the later one wins.
#[derive(Debug, Default)]
pub(crate) struct Decided {
    pub(crate) arguments: BTreeMap<usize, Checked>,
    pub(crate) outcome: Option<Outcome>,
}

impl Changes {
    pub(crate) fn propose(&self, proposal: Proposal) {
        self.proposals.borrow_mut().push(proposal);
    }

    pub(crate) fn commit(&self, keep: bool) {
        let mut proposals = self.proposals.borrow_mut();
        if keep { self.kept.set(proposals.len()) } else { proposals.truncate(self.kept.get()) }
    }

    #[inline(always)]
    pub(crate) fn are_none(&self) -> bool {
        self.kept.get() == 0
    }

    pub(crate) fn decide(self) -> Decided {
        let mut decided = Decided::default();
        for proposal in self.proposals.into_inner() {
            match proposal {
                Proposal::Argument(number, value) => _ = decided.arguments.insert(number, value),
                Proposal::Outcome(outcome) => decided.outcome = Some(outcome),
            }
        }
        decided
    }
}
