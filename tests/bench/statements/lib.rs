//! Counts the statements that any JDBC driver executes.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

static EVENTS: AtomicU64 = AtomicU64::new(0);

#[jvmti_event(methods = "java.sql.Statement+.execute*")]
fn count(_: &MethodEntered) {
    EVENTS.fetch_add(1, Relaxed);
}

#[jvmti_event]
fn report(_: &VmDeath) {
    println!("events={EVENTS:?}");
}

export_agent!(count, report);
