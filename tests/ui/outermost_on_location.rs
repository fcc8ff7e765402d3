use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Shop+.price(String, ..)|!@Generated", outermost)]
fn moved(_: &LocationMoved) {}

export_agent!(moved);

fn main() {}
