//! An agent for the tests on a JVM: the tools, a line for each sample that comes before the live phase, and one with the
//! capabilities after each later attach.

use jvmti_agent::Phase;
use jvmti_agent::prelude::*;

#[jvmti_event]
fn sampled(event: &SampledObjectAlloc) {
    if event.jvmti().phase().is_ok_and(|phase| phase == Phase::START) {
        println!("early sample");
    }
}

#[jvmti_event]
fn attached_again(event: &Reattach) -> Result<()> {
    println!("capabilities: [{}]", event.jvmti().capabilities()?);
    Ok(())
}

export_agent!(jvmti_tools::Standalone, sampled, attached_again);
