use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &VmInit, _: &JThread) {}

export_agent!(handler);

fn main() {}
