//! Keeps the threads that this crate attaches clear of two faults that HotSpot has with any attaching thread.
//!
//! Such a thread is on the JVM's list before it has a `Thread` object.
//!
//! - From JDK 23 on, `GetObjectMonitorUsage` reads that object of every thread.
//! - On JDK 19 to 21, sampling the allocation of that object gives the thread a JVMTI state without one. A call that
//!   looks the state up by the object makes a second, and the first is left pointing at the thread once it is freed.
//!   Turning on the JVM's first event of those that are kept for each thread does both, to every thread.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use super::polling::wait_briefly;
use super::thread_key::ThreadKey;
use super::{Jvmti, VmKind};
use crate::{Context, Error, Result};

/// What an attached thread is called, by which every agent knows it.
pub(crate) const ATTACHED_NAME: &CStr = c"Attached Rust thread";

/// The threads that are attached now, on JDK 19 to 21. A name can be changed.
static ATTACHED: Mutex<Vec<ThreadKey>> = Mutex::new(Vec::new());

/// The bits of [`Jvmti::state_marks`]. The first says that a thread may have got a state without an object.
pub(crate) const HAS_BARE_STATE: usize = 1 << 31;
pub(crate) const HAS_ATTACHED: usize = 1 << 30;

thread_local! {
    static IS_ATTACHING: Cell<bool> = const { Cell::new(false) };
}

/// The shared word counts the threads on both sides, each in steps of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Attaching = 1,
    ReadingThreads = 1 << 15,
}

impl Side {
    fn count_in(self, word: usize) -> usize {
        word / self as usize % (1 << 15)
    }
}

/// Counts a thread on its side while it lives.
pub(crate) struct Turn(&'static AtomicUsize, Side);

impl Drop for Turn {
    fn drop(&mut self) {
        if self.1 == Side::Attaching {
            IS_ATTACHING.set(false);
        }
        self.0.fetch_sub(self.1 as usize, SeqCst);
    }
}

/// While this lives, its thread is known to be attached.
pub(crate) struct Listed(ThreadKey);

impl Drop for Listed {
    fn drop(&mut self) {
        let mut all = ATTACHED.lock().ignore_poison();
        all.iter().position(|&key| key == self.0).map(|index| all.swap_remove(index));
    }
}

pub(crate) fn is_listed(key: ThreadKey) -> bool {
    ATTACHED.lock().ignore_poison().contains(&key)
}

impl Jvmti {
    fn may_make_second_state(&self) -> bool {
        self.vm_kind() == VmKind::HotSpot && (19..=21).contains(&self.version().jdk())
    }

    /// What all agents of this crate have done, if that can make a second state.
    pub(crate) fn state_marks(&self) -> Option<&'static AtomicUsize> {
        self.may_make_second_state().then(|| self.shared_word())
    }

    /// Call it once the current thread is attached.
    pub(crate) fn list_attached(&self) -> Option<Listed> {
        let key = self.may_make_second_state().then(|| self.thread_key(&JThread::null()))?.ok()?;
        ATTACHED.lock().ignore_poison().push(key);
        Some(Listed(key))
    }

    /// Hold the result while the current thread attaches. The wait has an end because the other side may be suspended,
    /// or in a handler that waits for this one.
    pub(crate) fn turn_to_attach(&self) -> Result<Option<Turn>> {
        let marks = self.state_marks().inspect(|marks| _ = marks.fetch_or(HAS_ATTACHED, SeqCst));
        let Some(word) = marks.or_else(|| self.monitor_usage_counts()) else { return Ok(None) };
        // It counts while it waits, so that a loop of readers cannot keep it out.
        word.fetch_add(Side::Attaching as usize, SeqCst);
        let turn = Turn(word, Side::Attaching);
        IS_ATTACHING.set(true);
        if !wait_briefly(|| Side::ReadingThreads.count_in(word.load(SeqCst)) == 0) {
            return Err(Error::msg(
                "cannot attach while another thread stays in `monitor_usage`, or in turning on an event",
            ));
        }
        Ok(Some(turn))
    }

    /// Hold the result over `GetObjectMonitorUsage`.
    pub(crate) fn turn_to_read_threads(&self) -> Result<Option<Turn>> {
        let Some(word) = self.monitor_usage_counts() else { return Ok(None) };
        let turn = if IS_ATTACHING.get() { None } else { turn_among_attached(word) };
        turn.map(Some).context("this JDK cannot tell a monitor's usage while a thread is being attached")
    }

    fn monitor_usage_counts(&self) -> Option<&'static AtomicUsize> {
        (self.vm_kind() == VmKind::HotSpot && self.version().jdk() >= 23).then(|| self.shared_word())
    }
}

/// Waits briefly until no other thread is attaching. None begins to while the result lives.
pub(crate) fn turn_among_attached(word: &'static AtomicUsize) -> Option<Turn> {
    let own = usize::from(IS_ATTACHING.get());
    let join = |old| (Side::Attaching.count_in(old) <= own).then_some(old + Side::ReadingThreads as usize);
    wait_briefly(|| word.fetch_update(SeqCst, SeqCst, join).is_ok()).then(|| Turn(word, Side::ReadingThreads))
}
