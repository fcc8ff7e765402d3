//! Handlers whose JNI calls throw, re-enter, or come where they cannot. `case=NAME` picks them.
#![forbid(unsafe_code)]

mod exceptions;
mod recursion;
mod refusals;
mod throwing;

use jvmti_agent::prelude::*;

#[derive(Default, Listener)]
struct Cases {
    allocation: Option<exceptions::Allocation>,
    exceptions: Option<exceptions::Thrower>,
    recursion: Option<recursion::Recursion>,
    refusals: Option<refusals::Refusals>,
    throwing: Option<throwing::Throwing>,
}

impl Agent for Cases {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let mut cases = Self::default();
        match vm.options().get("case").unwrap_or_default() {
            "allocation" => cases.allocation = Some(exceptions::Allocation),
            "exceptions" => cases.exceptions = Some(Agent::load(vm)?),
            "recursion" => cases.recursion = Some(recursion::Recursion),
            "refusals" => cases.refusals = Some(Agent::load(vm)?),
            "throwing" => cases.throwing = Some(throwing::Throwing),
            other => return Err(Error::msg(format!("unknown case `{other}`"))),
        }
        Ok(cases)
    }
}

export_agent!(Cases);

/// Whether `method` is `class.name`. Methods that run before the live phase may have no name yet.
fn is_method(jvmti: &Jvmti, method: MethodId, class: &str, name: &str) -> bool {
    jvmti.method_name(method).is_ok_and(|method| method.class() == class && method.name() == name)
}
