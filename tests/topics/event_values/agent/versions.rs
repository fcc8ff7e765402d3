//! Handlers of an event that came with JDK 21.

use jvmti_agent::prelude::*;

#[jvmti_event]
pub(crate) fn required(_: &VirtualThreadStart) {
    println!("virtual thread");
}

pub(crate) struct Optional;

#[jvmti_listener]
impl Optional {
    #[jvmti_event(optional)]
    fn started(&self, _: &VirtualThreadStart) {
        println!("virtual thread");
    }

    #[jvmti_event]
    fn init(&self, _: &VmInit) {
        println!("loaded");
    }
}
