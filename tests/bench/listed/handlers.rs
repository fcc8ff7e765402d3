//! Three handlers of one event, and one of another.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

static EVENTS: [AtomicU64; 3] = [const { AtomicU64::new(0) }; 3];

#[jvmti_event]
pub(crate) fn first(_: &MethodEntry) {
    EVENTS[0].fetch_add(1, Relaxed);
}

#[jvmti_event]
pub(crate) fn second(_: &MethodEntry) {
    EVENTS[1].fetch_add(1, Relaxed);
}

#[jvmti_event]
pub(crate) fn third(_: &MethodEntry) {
    EVENTS[2].fetch_add(1, Relaxed);
}

#[jvmti_event]
pub(crate) fn report(_: &VmDeath) {
    println!("events={}", EVENTS.iter().map(|events| events.load(Relaxed)).min().unwrap_or(0));
}
