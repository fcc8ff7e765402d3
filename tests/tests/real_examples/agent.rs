//! Names each class that is loaded, and each method that is on the stack when an exception is thrown.
#![forbid(unsafe_code)]

use std::collections::BTreeSet;
use std::sync::Mutex;

use jvmti_agent::prelude::*;

static FACTS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

#[jvmti_event]
fn loaded(event: &ClassLoad) -> Result<()> {
    let class = event.jvmti().class_name(event.class())?;
    FACTS.lock()?.insert(format!("loaded {class}"));
    Ok(())
}

#[jvmti_event]
fn thrown(event: &Exception) -> Result<()> {
    for frame in event.jvmti().frames(event.thread(), 1000)? {
        let method = event.jvmti().method_name(frame.method())?;
        FACTS.lock()?.insert(format!("interrupted {method}"));
    }
    Ok(())
}

#[jvmti_event]
fn report(_: &VmDeath) -> Result<()> {
    FACTS.lock()?.iter().for_each(|fact| println!("{fact}"));
    Ok(())
}

export_agent!(loaded, thrown, report);
