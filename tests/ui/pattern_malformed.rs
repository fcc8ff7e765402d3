use jvmti_agent::prelude::*;

#[jvmti_event(methods = "com/acme/Server.handle")]
fn handler(_: &MethodEntered) {}

export_agent!(handler);

fn main() {}
