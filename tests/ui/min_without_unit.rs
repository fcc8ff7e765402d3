use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Main.run", min = "50")]
fn handler(_: &MethodExited) {}

export_agent!(handler);

fn main() {}
