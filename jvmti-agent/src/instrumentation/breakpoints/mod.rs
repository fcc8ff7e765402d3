//! Breakpoints that last: the agent's own, and those at each instruction of a deoptimized method.
#![forbid(unsafe_code)]

mod keeper;
pub(super) mod record;

use crate::env::requests::Request;
use crate::{Jvmti, MethodId, Result};

impl Jvmti {
    /// Asks for a `Breakpoint` event at a bytecode index, where an instruction must start. Each
    /// [component](crate::Load::component) has its own breakpoints.
    ///
    /// The method must not be native, abstract or obsolete. While another thread redefines its class, this waits for up
    /// to a second, and is then an error.
    ///
    /// The agent's own `redefine_classes` or `retransform_classes` removes the breakpoint, and instrumentation leaves
    /// the class alone. After another agent's, it is set again if the instructions before it are the same, and is
    /// otherwise reported as lost.
    ///
    /// On HotSpot, a `getfield` or `putfield` is refused once the class or a superclass has been redefined. So is a
    /// method that one redefinition left as it was and a later one changed.
    ///
    /// The first breakpoint in a method takes some of HotSpot's metaspace. If that is nearly due for a collection, this
    /// collects garbage, and is an error if there is still no room.
    pub fn set_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        self.0.detaching.clear_breakpoints.set(clear_all);
        // The keeper must not begin after a detach has ended it.
        let _change = self.count_change();
        self.add_request(Request::Breakpoint(method, location), &|| {
            self.install_breakpoint(method, location)
        })?;
        keeper::update(self);
        Ok(())
    }

    /// Removes a breakpoint.
    pub fn clear_breakpoint(&self, method: MethodId, location: i64) -> Result<()> {
        let cleared = self.remove_request(
            Request::Breakpoint(method, location),
            &|was_requested| record::clear(self, method, location, was_requested),
            &|| self.install_breakpoint(method, location),
        );
        keeper::update(self);
        cleared
    }
}

/// Sets or clears a breakpoint at each instruction. HotSpot then interprets this method, and no other.
pub(super) fn set_deoptimized(jvmti: &Jvmti, method: MethodId, is_deoptimized: bool) -> Result<()> {
    jvmti.0.detaching.clear_breakpoints.set(clear_all);
    let changed = record::set_deoptimized(jvmti, method, is_deoptimized);
    keeper::update(jvmti);
    changed
}

/// For a detach. A single one may fail, because it has ended with its class or that class's version.
fn clear_all(jvmti: &Jvmti) -> Result<()> {
    for request in jvmti.take_requests(|request| matches!(request, Request::Breakpoint(..))) {
        if let Request::Breakpoint(method, location) = request {
            _ = jvmti.uninstall_breakpoint(method, location);
        }
    }
    for method in record::deoptimized(jvmti) {
        _ = record::set_deoptimized(jvmti, method, false);
    }
    keeper::end(jvmti);
    Ok(())
}
