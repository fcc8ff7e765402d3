use jvmti_agent::prelude::*;

#[jvmti_event(manual = true)]
fn handler(_: &VmInit) {}

export_agent!(handler);

fn main() {}
