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
use crate::{Error, Result};

/// What an attached thread is called, by which every agent knows it.
pub(crate) const ATTACHED_NAME: &CStr = c"Attached Rust thread";

/// The threads that are attached now, on JDK 19 to 21. A name can be changed.
static ATTACHED: Mutex<Vec<ThreadKey>> = Mutex::new(Vec::new());

/// The bits of [`Jvmti::state_marks`].
pub(crate) const HAS_SAMPLED: usize = 1;
const HAS_ATTACHED: usize = 2;

thread_local! {
    static IS_ATTACHING: Cell<bool> = const { Cell::new(false) };
}

/// One word counts the threads on both sides, each in steps of its value. Agents of all versions share it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Attaching = 1,
    ReadingThreads = 1 << 16,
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
        static OWN: AtomicUsize = AtomicUsize::new(0);

        self.may_make_second_state().then(|| self.shared_word(&OWN))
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
        self.state_marks().inspect(|marks| _ = marks.fetch_or(HAS_ATTACHED, SeqCst));
        let Some(counts) = self.counts_of_sides() else { return Ok(None) };
        // It counts while it waits, so that a loop of readers cannot keep it out.
        counts.fetch_add(Side::Attaching as usize, SeqCst);
        let turn = Turn(counts, Side::Attaching);
        IS_ATTACHING.set(true);
        if !wait_briefly(|| counts.load(SeqCst) < Side::ReadingThreads as usize) {
            return Err(Error::msg("cannot attach while another thread stays in `monitor_usage`"));
        }
        Ok(Some(turn))
    }

    /// Hold the result over `GetObjectMonitorUsage`.
    pub(crate) fn turn_to_read_threads(&self) -> Result<Option<Turn>> {
        const STEP: usize = Side::ReadingThreads as usize;

        let Some(counts) = self.counts_of_sides() else { return Ok(None) };
        let join = |count: usize| count.is_multiple_of(STEP).then_some(count + STEP);
        if IS_ATTACHING.get() || !wait_briefly(|| counts.fetch_update(SeqCst, SeqCst, join).is_ok()) {
            return Err(Error::msg(
                "this JDK cannot tell a monitor's usage while a thread is being attached",
            ));
        }
        Ok(Some(Turn(counts, Side::ReadingThreads)))
    }

    fn counts_of_sides(&self) -> Option<&'static AtomicUsize> {
        static OWN: AtomicUsize = AtomicUsize::new(0);

        (self.vm_kind() == VmKind::HotSpot && self.version().jdk() >= 23).then(|| self.shared_word(&OWN))
    }
}
