//! An agent for the tests on a JVM: the tools, and a line for each sample that comes before the live phase.

use jvmti_agent::Phase;
use jvmti_agent::prelude::*;

#[jvmti_event]
fn sampled(event: &SampledObjectAlloc) {
    if event.jvmti().phase().is_ok_and(|phase| phase == Phase::START) {
        println!("early sample");
    }
}

export_agent!(jvmti_tools::Standalone, sampled);
