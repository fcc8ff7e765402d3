use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Shop.price(String)")]
fn handler(_: &MethodEntered, _item: String) {}

export_agent!(handler);

fn main() {}
