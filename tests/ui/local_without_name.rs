use jvmti_agent::prelude::*;

#[jvmti_event(line = "Shop.java:9")]
fn handler(_: &LineReached, _: i32) {}

export_agent!(handler);

fn main() {}
