use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler() {}

export_agent!(handler);

fn main() {}
