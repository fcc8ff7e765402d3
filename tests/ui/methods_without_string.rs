use jvmti_agent::prelude::*;

#[jvmti_event(methods = Main)]
fn handler(_: &MethodEntered) {}

export_agent!(handler);

fn main() {}
