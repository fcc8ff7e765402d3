use jvmti_agent::prelude::*;

#[jvmti_event(manual, manual)]
fn handler(_: &VmInit) {}

export_agent!(handler);

fn main() {}
