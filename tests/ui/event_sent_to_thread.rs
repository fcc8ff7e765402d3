use jvmti_agent::prelude::*;

/// Has the bound of `Scope::spawn`, whose own error would quote the standard library.
fn send(_: impl Send) {}

#[jvmti_event]
fn handler(event: &VmInit) {
    send(event);
}

export_agent!(handler);

fn main() {}
