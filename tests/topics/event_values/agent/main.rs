//! Handlers that meet nulls, odd names, unknown numbers and old JVMs. `case=NAME` picks them.
#![forbid(unsafe_code)]

mod everything;
mod names;
mod unknown;
mod versions;

use jvmti_agent::prelude::*;

#[derive(Default, Listener)]
struct Cases {
    everything: Option<everything::Everything>,
    names: Option<names::Names>,
    optional: Option<versions::Optional>,
    required: Option<versions::required>,
    unknown: Option<unknown::Unknown>,
}

impl Agent for Cases {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let mut cases = Self::default();
        match vm.options().get("case").unwrap_or_default() {
            "everything" => cases.everything = Some(Agent::load(vm)?),
            "names" => cases.names = Some(names::Names),
            "optional" => cases.optional = Some(versions::Optional),
            "required" => cases.required = Some(versions::required {}),
            "unknown" => cases.unknown = Some(unknown::Unknown),
            other => return Err(Error::msg(format!("unknown case `{other}`"))),
        }
        Ok(cases)
    }
}

export_agent!(Cases);
