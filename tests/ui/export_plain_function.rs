use jvmti_agent::prelude::*;

fn handler(_: &VmInit) {}

export_agent!(handler);

fn main() {}
