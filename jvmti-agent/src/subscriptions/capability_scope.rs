//! Capabilities that are held for a while.
#![forbid(unsafe_code)]

use std::ops::Deref;

use super::deferred;
use crate::Jvmti;
use crate::notification::attached;
use crate::notification::subscribers::can_subscribe_here;

/// A [`Jvmti`] whose capabilities are given back when this is dropped, so that another agent can have them.
///
/// That covers those that are added through it, and those of the listeners that are subscribed through it; drop such
/// subscriptions first. What the rest of the agent has taken stays. What [`PerThread`](crate::PerThread) takes is
/// given back too, if none is left.
#[derive(Debug)]
pub struct CapabilityScope(Jvmti);

impl Jvmti {
    /// Begins a scope for capabilities that are needed only for a while.
    pub fn capability_scope(&self) -> CapabilityScope {
        CapabilityScope(self.in_new_scope())
    }
}

impl Deref for CapabilityScope {
    type Target = Jvmti;

    fn deref(&self) -> &Jvmti {
        &self.0
    }
}

impl Drop for CapabilityScope {
    fn drop(&mut self) {
        let jvmti = self.0.clone();
        // This fails only where the JVM or the agent has ended.
        let give_back = move || {
            let all =
                || jvmti.disown_capabilities(None).and_then(|()| jvmti.stop_watching_thread_ends_if_idle());
            _ = attached(&jvmti, Box::new(all));
        };
        if can_subscribe_here(&self.0) { give_back() } else { deferred::run(&self.0, give_back) }
    }
}
