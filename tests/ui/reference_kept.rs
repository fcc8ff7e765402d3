use jvmti_agent::prelude::*;

fn keep(_: &'static JThread<'static>) {}

#[jvmti_event]
fn handler(event: &VmInit) {
    keep(event.thread());
}

export_agent!(handler);

fn main() {}
