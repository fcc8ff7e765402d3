use jvmti_agent::prelude::*;

thread_local!(static KEPT: std::cell::Cell<Option<&'static VmInit>> = const { std::cell::Cell::new(None) });

#[jvmti_event]
fn handler(event: &VmInit) {
    KEPT.set(Some(event));
}

export_agent!(handler);

fn main() {}
