#![deny(warnings)]
use jvmti_agent::prelude::*;

#[jvmti_event]
#[cfg(false)]
fn absent(_: &NoSuchEvent) {}

#[jvmti_event]
#[cfg(true)]
fn present(_: &VmInit) {}

#[derive(Default)]
struct Counter;

#[jvmti_listener]
impl Counter {
    #[cfg(false)]
    #[jvmti_event]
    fn entered(&self, _: &NoSuchEvent) {}

    #[jvmti_event]
    #[cfg(true)]
    fn entered(&self, _: &MethodEntry) {}
}

#[derive(Default, Listener)]
struct Both {
    #[cfg(false)]
    absent: NoSuchListener,
    counter: Counter,
}

impl Agent for Both {
    fn load(_: &mut Load<'_>) -> Result<Self> {
        Ok(Self::default())
    }
}

export_agent!(present, Both);

fn main() {}
