//! Counts method entries, and prints `events=N` at exit. The option is the mode:
//!
//! - `count`: every entry.
//! - `names`: the entries of `Calls.leaf`, found by looking up each method's names.
//! - `dynamic`: every entry, through a subscription that is made at run time.
//! - `jni`: as `count`, in an agent that has used `with_jni`.
//! - `probe`: the entries of `Calls.request`, through a call that is woven into it. All code stays compiled.
#![forbid(unsafe_code)]
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

static EVENTS: AtomicU64 = AtomicU64::new(0);

#[jvmti_event]
fn count(_: &MethodEntry) {
    EVENTS.fetch_add(1, Relaxed);
}

#[jvmti_event]
fn names(event: &MethodEntry) -> Result<()> {
    let method = event.jvmti().method_name(event.method())?;
    if method.class() == "Calls" && method.name() == "leaf" {
        EVENTS.fetch_add(1, Relaxed);
    }
    Ok(())
}

#[jvmti_event(methods = "Calls.request")]
fn probe(_: &MethodEntered) {
    EVENTS.fetch_add(1, Relaxed);
}

#[jvmti_event]
fn report(_: &VmDeath) {
    println!("events={}", EVENTS.load(Relaxed));
}

/// A field that is `None` takes no capability and enables nothing.
#[derive(Default, Listener)]
struct Modes {
    count: Option<count>,
    names: Option<names>,
    probe: Option<probe>,
}

impl Agent for Modes {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        match vm.options().as_str() {
            "count" => Ok(Self { count: Some(count {}), ..Self::default() }),
            "names" => Ok(Self { names: Some(names {}), ..Self::default() }),
            "probe" => Ok(Self { probe: Some(probe {}), ..Self::default() }),
            "dynamic" => {
                vm.jvmti().subscribe(count)?.keep();
                Ok(Self::default())
            }
            "jni" => {
                vm.jvmti().subscribe(|event: &VmInit| event.with_jni(|_| Ok(())))?.keep();
                Ok(Self { count: Some(count {}), ..Self::default() })
            }
            other => Err(Error::msg(format!(
                "unknown mode `{other}`; the modes are count, names, dynamic, jni and probe"
            ))),
        }
    }
}

export_agent!(Modes, report);
