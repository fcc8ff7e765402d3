use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &VmInit) -> bool {
    true
}

export_agent!(handler);

fn main() {}
