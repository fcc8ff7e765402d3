//! The callbacks of both sides, and the comparison of what they got.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use jvmti_core::{Event, EventCallbacks, EventId, events, sys};

use crate::feeder::{self, compared_events};

pub(crate) const HOTSPOT: usize = 0;
pub(crate) const OURS: usize = 1;

#[derive(Debug, PartialEq)]
struct Entry {
    event: EventId,
    env: usize,
    table: u8,
    thread: u64,
    arguments: Vec<u64>,
}

static LOGS: [Mutex<Vec<Entry>>; 2] = [const { Mutex::new(Vec::new()) }; 2];
static WATCHED: AtomicU64 = AtomicU64::new(0);

/// Other threads run while operations do, so the two sides may rightly disagree on their events.
pub(crate) fn watch(thread: u64) {
    WATCHED.store(thread, Ordering::SeqCst);
}

/// The callbacks of one side. `TABLE` shows in the log, and table 2 has gaps.
pub(crate) fn table<const SIDE: usize, const TABLE: u8>() -> EventCallbacks {
    let mut table = EventCallbacks::default();
    macro_rules! log {
        ($event:ident, $dispatch:ident, $($arg:ident: $ty:ty),* $(=> $($logged:ident),*)?) => {{
            unsafe extern "system" fn log<const SIDE: usize, const TABLE: u8>(
                env: *mut sys::jvmtiEnv, _: *mut sys::JNIEnv, thread: sys::jthread $(, $arg: $ty)*
            ) {
                // SAFETY: the arguments are those of a callback.
                unsafe { record(SIDE, TABLE, events::$event::ID, env, thread, &[$($($logged as u64),*)?]) }
            }
            if TABLE != 2 || events::$event::ID.as_raw() % 2 == 0 {
                table.set::<events::$event>(Some(log::<SIDE, TABLE>));
            }
        }};
    }
    compared_events!(log);
    table
}

/// # Safety
/// `env` and `thread` are those of a callback.
unsafe fn record(
    side: usize,
    table: u8,
    event: EventId,
    env: *mut sys::jvmtiEnv,
    thread: sys::jthread,
    arguments: &[u64],
) {
    // SAFETY: the caller vouches for the thread.
    let thread = unsafe { feeder::number(thread) };
    if thread == 0 || thread != WATCHED.load(Ordering::SeqCst) {
        return;
    }
    // A real environment keeps its number in its storage. One of ours has it for an address.
    let mut number = env.cast();
    if side == HOTSPOT {
        number = null_mut();
        // SAFETY: the caller vouches for the environment.
        assert_eq!(unsafe { call!(env, GetEnvironmentLocalStorage, &mut number) }, 0);
    }
    let entry = Entry { event, env: number.addr(), table, thread, arguments: arguments.to_vec() };
    LOGS[side].lock().unwrap().push(entry);
}

pub(crate) fn report() {
    let [hotspot, ours] = [HOTSPOT, OURS].map(|side| std::mem::take(&mut *LOGS[side].lock().unwrap()));
    if let Some(first) = (0..hotspot.len().max(ours.len())).find(|&i| hotspot.get(i) != ours.get(i)) {
        for i in first.saturating_sub(2)..first + 3 {
            println!("MISMATCH near {i}: HotSpot {:?}, ours {:?}", hotspot.get(i), ours.get(i));
        }
    }
    let mut counts = BTreeMap::new();
    hotspot.iter().for_each(|entry| *counts.entry(entry.event).or_insert(0) += 1);
    counts.iter().for_each(|(event, count)| println!("{event}={count}"));
    println!("compared={}", hotspot.len());
}
