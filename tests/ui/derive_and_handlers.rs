use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Service;

#[jvmti_listener]
impl Service {
    #[jvmti_event]
    fn started(&self, _: &VmInit) {}
}

fn main() {}
