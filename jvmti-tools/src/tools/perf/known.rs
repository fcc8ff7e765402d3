//! The code that a tool has recorded. A replay reaches every listener of the agent, and races with the JVM's own
//! events, so the same code may be reported many times.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use jvmti_agent::MethodId;

/// It has one entry for each piece of code that exists, so the size of the code cache bounds it.
#[derive(Debug, Default)]
pub(super) struct Known {
    methods: HashMap<usize, (usize, MethodId)>,
    /// By start and end, since a stub may begin where the block that holds it does.
    stubs: BTreeMap<(usize, usize), String>,
}

impl Known {
    /// Says whether the code is new.
    pub(super) fn add_method(&mut self, code: &Range<usize>, method: MethodId) -> bool {
        if self.methods.insert(code.start, (code.end, method)) == Some((code.end, method)) {
            return false;
        }
        // No event tells of a stub's end, but one that was here is gone.
        self.stubs.extract_if((code.start, 0)..(code.end, 0), |_, _| true).for_each(drop);
        true
    }

    /// A replay may already have shown the address's next owner, which stays.
    pub(super) fn remove_method(&mut self, address: usize, method: MethodId) {
        if self.methods.get(&address).is_some_and(|&(_, known)| known == method) {
            self.methods.remove(&address);
        }
    }

    /// Says whether the code is new.
    pub(super) fn add_stub(&mut self, code: &Range<usize>, name: &str) -> bool {
        self.stubs.insert((code.start, code.end), name.to_owned()).is_none_or(|known| known != name)
    }

    pub(super) fn remove_stub(&mut self, code: &Range<usize>) {
        self.stubs.remove(&(code.start, code.end));
    }
}
