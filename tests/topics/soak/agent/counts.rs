//! What the agent has done. The soak fails if one of these stops rising.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Each count, and the first JDK on which it rises.
const NAMES: [(&str, u16); 19] = [
    ("subscriptions", 8),
    ("foreign_subscriptions", 8),
    ("deferred_events", 8),
    ("class_loads", 8),
    ("exceptions", 8),
    ("contentions", 8),
    ("new_thread_events", 8),
    ("virtual_thread_events", 21),
    ("old_thread_events", 8),
    ("compilations", 8),
    ("pauses", 8),
    ("frees", 8),
    ("entries", 8),
    ("exits", 8),
    ("unwinds", 8),
    ("thread_states", 8),
    ("held_objects", 8),
    ("class_unloads", 8),
    ("unloaded_names", 8),
];

/// There is no lock, since collections count too.
static COUNTS: OnceLock<Vec<(&str, AtomicU64)>> = OnceLock::new();

pub(crate) fn expect(jdk: u16) {
    let names = NAMES.iter().filter(|(_, since)| jdk >= *since);
    COUNTS.get_or_init(|| names.map(|&(name, _)| (name, AtomicU64::new(0))).collect());
}

pub(crate) fn count(name: &str) {
    let (_, count) = COUNTS.wait().iter().find(|(known, _)| *known == name).expect("a name in `NAMES`");
    count.fetch_add(1, Relaxed);
}

pub(crate) fn all() -> String {
    let words = COUNTS.wait().iter().map(|(name, count)| format!("{name}={}", count.load(Relaxed)));
    words.collect::<Vec<_>>().join(" ")
}
