use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Shop.price(String, int)")]
fn handler(_: &MethodEntered, _item: Option<String>, _count: i64) {}

export_agent!(handler);

fn main() {}
