use jvmti_agent::prelude::*;

struct Counter;

#[jvmti_listener]
impl Counter {
    #[jvmti_event]
    fn entered(&self, _: &MethodEntry) {}
}

#[jvmti_event]
fn handler(_: &VmInit) {}

export_agent!(handler, Counter);

fn main() {}
