#![forbid(unsafe_code)]
#![deny(warnings)]
use jvmti_agent::prelude::*;

#[jvmti_event]
fn started(event: &VmInit) -> Result<()> {
    println!("hello from {}", event.jvmti().thread_name(event.thread())?);
    Ok(())
}

export_agent!(started);

fn main() {}
