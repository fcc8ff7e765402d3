//! One typed hook of each kind, on the methods of `Hooked`.
#![forbid(unsafe_code)]

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

static EVENTS: AtomicU64 = AtomicU64::new(0);

/// The program has one thread.
fn count(events: bool) {
    EVENTS.store(EVENTS.load(Relaxed) + u64::from(events), Relaxed);
}

#[jvmti_event(methods = "Hooked.pair(int, Object)")]
fn pair(_: &MethodEntered, number: i32, object: Option<&JObject>) {
    count(number >= 0 && object.is_some());
}

#[jvmti_event(methods = "Hooked.text(String)")]
fn text(_: &MethodEntered, text: Option<String>) {
    count(black_box(text).is_some_and(|text| text.len() == 20));
}

#[jvmti_event(methods = "Hooked.timed(int, Object)", min = "1h")]
fn timed(_: &MethodExited, number: i32, object: Option<&JObject>) {
    count(number >= 0 && object.is_some());
}

#[jvmti_event(methods = "Hooked.lines", once)]
fn lines(_: &LineReached) {
    count(true);
}

#[jvmti_event]
fn report(_: &VmDeath) {
    println!("events={EVENTS:?}");
}

export_agent!(pair, text, timed, lines, report);
