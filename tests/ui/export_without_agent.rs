use jvmti_agent::prelude::*;

struct Counter;

#[jvmti_listener]
impl Counter {
    #[jvmti_event]
    fn entered(&self, _: &MethodEntry) {}
}

export_agent!(Counter);

fn main() {}
