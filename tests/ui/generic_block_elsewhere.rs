use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Service<L>(L);

mod elsewhere {
    use super::*;

    #[jvmti_listener(with_fields)]
    impl<L: Listener> Service<L> {
        #[jvmti_event]
        fn started(&self, _: &VmInit) {}
    }
}

fn main() {}
