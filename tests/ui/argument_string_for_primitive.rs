use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Shop.price(int, ..)|Shop.tax(String)")]
fn handler(_: &MethodExited, _item: Option<String>) {}

export_agent!(handler);

fn main() {}
