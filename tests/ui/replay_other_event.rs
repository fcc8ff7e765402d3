use jvmti_agent::prelude::*;

#[jvmti_event(replay)]
fn handler(_: &MethodEntry) {}

export_agent!(handler);

fn main() {}
