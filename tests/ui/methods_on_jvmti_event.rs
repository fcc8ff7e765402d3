use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Main.run")]
fn handler(_: &MethodEntry) {}

export_agent!(handler);

fn main() {}
