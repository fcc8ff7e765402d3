use jvmti_agent::prelude::*;

#[jvmti_event]
fn started(_: &VmInit) {}

#[derive(Listener)]
struct Service {
    started: std::sync::Mutex<Vec<started>>,
}

fn main() {}
