#![forbid(unsafe_code)]
#![allow(unused_variables)]
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

struct Counter { calls: AtomicU64, label: String }

impl Agent for Counter {
    fn load(vm: &mut Load<'_>) -> Result<Self> {       // at start-up and on attach
        let label = vm.options().get("label").unwrap_or("calls").to_owned();
        Ok(Self { calls: 0.into(), label })
    }
}

#[jvmti_listener]
impl Counter {
    #[jvmti_event]
    fn entered(&self, _: &MethodEntry) { self.calls.fetch_add(1, Relaxed); }

    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        event.with_jni(|env| { /* env: &mut jni::Env */ Ok(()) })
    }

    #[jvmti_event]
    fn report(&self, _: &VmDeath) { println!("{}={:?}", self.label, self.calls); }
}

#[derive(Listener)]                                    // derived dispatch: every field, in order
struct Both { counter: Counter, allocations: Option<Allocations> }

export_agent!(Counter);

struct Allocations;

#[jvmti_listener]
impl Allocations {
    #[jvmti_event]
    fn allocated(&self, _: &VmObjectAlloc) {}
}

fn main() {}
