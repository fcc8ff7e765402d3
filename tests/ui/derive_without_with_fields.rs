use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Service<L>(L);

#[jvmti_listener]
impl<L: Listener> Service<L> {
    #[jvmti_event]
    fn started(&self, _: &VmInit) {}
}

fn main() {}
