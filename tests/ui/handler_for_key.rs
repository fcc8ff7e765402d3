use jvmti_agent::prelude::*;

fn subscribe(jvmti: &Jvmti) {
    let _ = jvmti.subscribe(|_: &jvmti_core::events::VmInit| {});
}

fn main() {}
