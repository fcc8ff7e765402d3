//! Handlers that panic or return errors. `case=NAME` picks them.
#![forbid(unsafe_code)]

mod failures;
mod outputs;
mod watchers;

use jvmti_agent::prelude::*;

#[derive(Default, Listener)]
struct Cases {
    bytes: Option<outputs::Twice<outputs::Rewrite>>,
    crowd: Option<failures::Crowd>,
    errors: Option<failures::Errors>,
    watchers: Option<watchers::bind>,
    native: Option<outputs::Twice<outputs::Rebind>>,
}

impl Agent for Cases {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let mut cases = Self::default();
        match vm.options().get("case").unwrap_or_default() {
            "bytes" => cases.bytes = Some(outputs::Twice::new(vm, outputs::Rewrite)),
            "crowd" => cases.crowd = Some(failures::Crowd::new()),
            "errors" => cases.errors = Some(Default::default()),
            "native" => cases.native = Some(outputs::Twice::new(vm, outputs::Rebind)),
            "watchers" => cases.watchers = Some(watchers::bind {}),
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
