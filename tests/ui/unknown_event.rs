use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &Started) {}

export_agent!(handler);

fn main() {}
