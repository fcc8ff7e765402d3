use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &String) {}

export_agent!(handler);

fn main() {}
