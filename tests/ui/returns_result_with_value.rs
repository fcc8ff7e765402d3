use jvmti_agent::prelude::*;

#[jvmti_event]
fn handler(_: &VmInit) -> Result<u32> {
    Ok(1)
}

export_agent!(handler);

fn main() {}
