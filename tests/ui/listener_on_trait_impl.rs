use jvmti_agent::prelude::*;

struct Counter;

trait Count {
    fn entered(&self, event: &MethodEntry);
}

#[jvmti_listener]
impl Count for Counter {
    #[jvmti_event]
    fn entered(&self, _: &MethodEntry) {}
}

fn main() {}
