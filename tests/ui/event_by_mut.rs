use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &mut VmInit) {}

export_agent!(handler);

fn main() {}
