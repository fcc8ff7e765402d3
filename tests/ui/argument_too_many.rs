use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Shop.price(String)")]
fn handler(_: &MethodEntered, _item: Option<String>, _count: i32) {}

export_agent!(handler);

fn main() {}
