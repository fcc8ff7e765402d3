use jvmti_agent::prelude::*;

#[jvmti_event]
struct Counter;

fn main() {}
