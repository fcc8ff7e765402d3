use jvmti_agent::prelude::*;

#[jvmti_event(lazy)]
fn handler(_: &VmInit) {}

export_agent!(handler);

fn main() {}
