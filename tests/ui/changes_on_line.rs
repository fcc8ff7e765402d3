use jvmti_agent::prelude::*;

#[jvmti_event(line = "Shop.java:9", changes)]
fn handler(_: &LineReached) {}

export_agent!(handler);

fn main() {}
