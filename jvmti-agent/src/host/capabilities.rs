//! Who may have which capability.
#![forbid(unsafe_code)]

use std::sync::Arc;

use jvmti_core::__private::solo_capabilities;

use super::Environment;
use super::{Status, Vm, lock};
use crate::{Capabilities, ErrorCode};

#[allow(missing_docs, reason = "each is the JVMTI function of its name")]
impl<V: Vm> Environment<V> {
    pub fn get_capabilities(&self) -> Status<Capabilities> {
        self.events().capabilities(self.id())
    }

    pub fn get_potential_capabilities(&self) -> Status<Capabilities> {
        self.potential(&lock(&self.shared().environments))
    }

    pub fn add_capabilities(&self, wanted: Capabilities) -> Status {
        let environments = lock(&self.shared().environments);
        if !self.potential(&environments)?.contains(wanted) {
            return Err(ErrorCode::NOT_AVAILABLE);
        }
        self.events().set_capabilities(self.id(), self.get_capabilities()? | wanted)
    }

    pub fn relinquish_capabilities(&self, unwanted: Capabilities) -> Status {
        let _environments = lock(&self.shared().environments);
        self.events().set_capabilities(self.id(), self.get_capabilities()?.without(unwanted))
    }

    fn potential(&self, environments: &[Arc<Self>]) -> Status<Capabilities> {
        let valid = environments.iter().filter(|env| env.is_valid());
        let held =
            valid.filter_map(|env| env.get_capabilities().ok()).fold(Capabilities::NONE, Capabilities::union);
        let taken = held.without(held.without(solo_capabilities()));
        Ok(self.vm().capabilities(self.events().phase()).without(taken) | self.get_capabilities()?)
    }
}
