use jvmti_agent::prelude::*;

#[jvmti_listener]
struct Counter;

fn main() {}
