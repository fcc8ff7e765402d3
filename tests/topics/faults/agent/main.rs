//! Handlers that go wrong, and handlers that meet a JVM at its worst. `case=NAME` picks them.
#![forbid(unsafe_code)]

mod everything;
mod exceptions;
mod failures;
mod names;
mod outputs;
mod recursion;
mod refusals;
mod throwing;
mod unknown;
mod versions;

use jvmti_agent::prelude::*;

#[derive(Default, Listener)]
struct Cases {
    allocation: Option<exceptions::Allocation>,
    bytes: Option<outputs::Twice<outputs::Rewrite>>,
    crowd: Option<failures::Crowd>,
    errors: Option<failures::Errors>,
    everything: Option<everything::Everything>,
    exceptions: Option<exceptions::Thrower>,
    names: Option<names::Names>,
    native: Option<outputs::Twice<outputs::Rebind>>,
    optional: Option<versions::Optional>,
    recursion: Option<recursion::Recursion>,
    refusals: Option<refusals::Refusals>,
    required: Option<versions::required>,
    throwing: Option<throwing::Throwing>,
    unknown: Option<unknown::Unknown>,
}

impl Agent for Cases {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let mut cases = Self::default();
        match vm.options().get("case").unwrap_or_default() {
            "allocation" => cases.allocation = Some(exceptions::Allocation),
            "bytes" => cases.bytes = Some(outputs::Twice::new(vm, outputs::Rewrite)),
            "crowd" => cases.crowd = Some(failures::Crowd::new()),
            "errors" => cases.errors = Some(Default::default()),
            "everything" => cases.everything = Some(Agent::load(vm)?),
            "exceptions" => cases.exceptions = Some(Agent::load(vm)?),
            "names" => cases.names = Some(names::Names),
            "native" => cases.native = Some(outputs::Twice::new(vm, outputs::Rebind)),
            "optional" => cases.optional = Some(versions::Optional),
            "recursion" => cases.recursion = Some(recursion::Recursion),
            "refusals" => cases.refusals = Some(Agent::load(vm)?),
            "required" => cases.required = Some(versions::required {}),
            "throwing" => cases.throwing = Some(throwing::Throwing),
            "unknown" => cases.unknown = Some(unknown::Unknown),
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
