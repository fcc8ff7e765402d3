use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Shop.load(java.util.List)")]
fn handler(_: &MethodUnwound, _owner: Option<&JThread>) {}

export_agent!(handler);

fn main() {}
