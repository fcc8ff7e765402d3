#![deny(dead_code)]
use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &VmInit) {}

#[jvmti_event]
fn forgotten(_: &VmDeath) {}

export_agent!(handler);

fn main() {}
