use jvmti_agent::prelude::*;

#[jvmti_event(line = "Shop:9")]
fn handler(_: &LineReached) {}

export_agent!(handler);

fn main() {}
