use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &'static VmInit) {}

export_agent!(handler);

fn main() {}
