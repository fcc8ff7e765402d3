use jvmti_agent::prelude::*;

export_agent!();

fn main() {}
