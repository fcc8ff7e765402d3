//! Who may have which capability.
#![forbid(unsafe_code)]

use std::sync::Arc;

use jvmti_core::__private::solo_capabilities;

use super::arguments::Out;
use super::environment::Environment;
use super::{Status, Vm, lock};
use crate::{Capabilities, ErrorCode, sys};

impl<V: Vm> Environment<V> {
    pub(super) fn capabilities(&self, out: Out<sys::jvmtiCapabilities>) -> Status {
        out.put(self.held()?.as_raw())
    }

    pub(super) fn potential_capabilities(&self, out: Out<sys::jvmtiCapabilities>) -> Status {
        out.put(self.potential(&lock(&self.shared().environments))?.as_raw())
    }

    pub(super) fn add_capabilities(&self, wanted: Capabilities) -> Status {
        let environments = lock(&self.shared().environments);
        if !self.potential(&environments)?.contains(wanted) {
            return Err(ErrorCode::NOT_AVAILABLE);
        }
        self.events().set_capabilities(self.id(), self.held()? | wanted)
    }

    pub(super) fn relinquish_capabilities(&self, unwanted: Capabilities) -> Status {
        let _environments = lock(&self.shared().environments);
        self.events().set_capabilities(self.id(), self.held()?.without(unwanted))
    }

    fn held(&self) -> Status<Capabilities> {
        self.events().capabilities(self.id())
    }

    fn potential(&self, environments: &[Arc<Self>]) -> Status<Capabilities> {
        let valid = environments.iter().filter(|env| env.is_valid());
        let held = valid.filter_map(|env| env.held().ok()).fold(Capabilities::NONE, Capabilities::union);
        let taken = held.without(held.without(solo_capabilities()));
        Ok(self.vm().capabilities(self.events().phase()).without(taken) | self.held()?)
    }
}
