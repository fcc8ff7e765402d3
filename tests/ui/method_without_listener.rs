use jvmti_agent::prelude::*;

struct Counter;

impl Counter {
    #[jvmti_event]
    fn entered(&self, _: &MethodEntry) {}
}

fn main() {}
