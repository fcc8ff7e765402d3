use jvmti_agent::prelude::*;

bind_java_type! { pub Order => "com.acme.Order" }

#[jvmti_event(methods = "Shop.place(Invoice)")]
fn handler(_: &MethodEntered, _order: Option<&Order>) {}

export_agent!(handler);

fn main() {}
