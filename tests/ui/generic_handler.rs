use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler<E>(_: &E) {}

export_agent!(handler);

fn main() {}
