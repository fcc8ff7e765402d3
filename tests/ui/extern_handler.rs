use jvmti_agent::prelude::*;

#[jvmti_event]
extern "C" fn handler(_: &VmInit) {}

export_agent!(handler);

fn main() {}
