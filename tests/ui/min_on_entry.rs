use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Main.run", min = "50ms")]
fn handler(_: &MethodEntered) {}

export_agent!(handler);

fn main() {}
