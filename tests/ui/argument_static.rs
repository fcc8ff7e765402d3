use jvmti_agent::prelude::*;

#[jvmti_event(methods = "Shop.price")]
fn handler(_: &MethodEntered, _item: Option<&'static JObject<'static>>) {}

export_agent!(handler);

fn main() {}
