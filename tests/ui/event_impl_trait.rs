use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &impl jvmti_agent::Event) {}

export_agent!(handler);

fn main() {}
