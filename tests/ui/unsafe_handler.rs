use jvmti_agent::prelude::*;

#[jvmti_event]
unsafe fn handler(_: &VmInit) {}

export_agent!(handler);

fn main() {}
