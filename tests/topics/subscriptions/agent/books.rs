//! What the listeners saw, the subscriptions by name, and where listeners were dropped.
//!
//! Restricted events take these locks, so none is held over a call into the JVM.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use jvmti_agent::Subscription;

static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());
static HELD: Mutex<BTreeMap<String, Subscription>> = Mutex::new(BTreeMap::new());

/// How many probes exist.
pub(crate) static LISTENERS: AtomicI64 = AtomicI64::new(0);
/// How many were dropped by an application thread that was not unsubscribing.
pub(crate) static STRAYS: AtomicI64 = AtomicI64::new(0);

thread_local! {
    static IS_UNSUBSCRIBING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn note(text: impl Into<String>) {
    NOTES.lock().unwrap().push(text.into());
}

pub(crate) fn notes() -> usize {
    NOTES.lock().unwrap().len()
}

pub(crate) fn take_notes() -> Vec<String> {
    std::mem::take(&mut NOTES.lock().unwrap())
}

pub(crate) fn hold(name: &str, subscription: Subscription) {
    let old = HELD.lock().unwrap().insert(name.to_owned(), subscription);
    unsubscribe(old);
}

pub(crate) fn end(name: &str) {
    let subscription = HELD.lock().unwrap().remove(name);
    unsubscribe(subscription);
}

pub(crate) fn unsubscribe<T>(subscription: T) {
    let before = IS_UNSUBSCRIBING.replace(true);
    drop(subscription);
    IS_UNSUBSCRIBING.set(before);
}

/// A part of a listener that tells of its end.
pub(crate) struct Probe(pub(crate) String);

impl Probe {
    pub(crate) fn new(name: &str) -> Self {
        LISTENERS.fetch_add(1, SeqCst);
        Self(name.to_owned())
    }

    pub(crate) fn note(&self) {
        note(&self.0);
    }

    /// Makes a closure own the probe.
    pub(crate) fn touch(&self) {}
}

impl Drop for Probe {
    fn drop(&mut self) {
        if !IS_UNSUBSCRIBING.get() && std::thread::current().name() != Some("jvmti-worker") {
            STRAYS.fetch_add(1, SeqCst);
        }
        LISTENERS.fetch_sub(1, SeqCst);
    }
}
