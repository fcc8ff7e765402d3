use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &VmInit) -> Result<(), String> {
    Ok(())
}

export_agent!(handler);

fn main() {}
