use jvmti_agent::prelude::*;

#[jvmti_event]
fn started(_: &VmInit) {}

mod handlers {
    pub fn ended(_: &jvmti_agent::events::VmDeath) {}
}

export_agent!(started, handlers::ended);

fn main() {}
