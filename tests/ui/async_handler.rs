use jvmti_agent::prelude::*;

#[jvmti_event]
async fn handler(_: &VmInit) {}

export_agent!(handler);

fn main() {}
