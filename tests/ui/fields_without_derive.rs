use jvmti_agent::prelude::*;

#[jvmti_event]
fn classes(_: &ClassPrepare) {}

struct Service {
    classes: classes,
}

#[jvmti_listener(with_fields)]
impl Service {
    #[jvmti_event]
    fn started(&self, _: &VmInit) {}
}

fn main() {}
