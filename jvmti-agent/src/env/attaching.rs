//! Keeps the threads that this crate attaches clear of two faults that HotSpot has with any attaching thread.
//!
//! Such a thread is on the JVM's list before it has a `Thread` object.
//!
//! - From JDK 23 on, `GetObjectMonitorUsage` reads that object of every thread.
//! - On JDK 19 to 21, sampling the allocation of that object gives the thread a JVMTI state without one. A call that
//!   looks the state up by the object makes a second, and the first is left pointing at the thread once it is freed.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::AtomicBool;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use super::thread_key::ThreadKey;
use super::{Jvmti, VmKind};
use crate::{Error, Result};

/// What an attached thread is called, by which every agent knows it.
pub(crate) const ATTACHED_NAME: &CStr = c"Attached Rust thread";

/// The other side may be suspended, or in a handler that waits for this one.
const PATIENCE: Duration = Duration::from_secs(1);

/// How many threads are on each [`Side`]. Never held over a call to the JVM.
static COUNTS: Mutex<[usize; 2]> = Mutex::new([0; 2]);
static LEFT: Condvar = Condvar::new();

/// The threads that are attached now, on JDK 19 to 21. A name can be changed.
static ATTACHED: Mutex<Vec<ThreadKey>> = Mutex::new(Vec::new());

/// Whether this library has ever been able to sample allocations.
pub(crate) static HAS_SAMPLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_ATTACHING: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Attaching,
    ReadingThreads,
}

/// While this lives, no thread is on the other side.
pub(crate) struct Turn(Side);

impl Drop for Turn {
    fn drop(&mut self) {
        if self.0 == Side::Attaching {
            IS_ATTACHING.set(false);
        }
        COUNTS.lock().ignore_poison()[self.0 as usize] -= 1;
        LEFT.notify_all();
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
    pub(crate) fn may_make_second_state(&self) -> bool {
        self.vm_kind() == VmKind::HotSpot && (19..=21).contains(&self.version().jdk())
    }

    /// Call it once the current thread is attached.
    pub(crate) fn list_attached(&self) -> Option<Listed> {
        let key = self.may_make_second_state().then(|| self.thread_key(&JThread::null()))?.ok()?;
        ATTACHED.lock().ignore_poison().push(key);
        Some(Listed(key))
    }

    /// Hold the result while the current thread attaches.
    pub(crate) fn turn_to_attach(&self) -> Result<Option<Turn>> {
        let turn =
            self.turn(Side::Attaching, "cannot attach while another thread stays in `monitor_usage`")?;
        IS_ATTACHING.set(turn.is_some());
        Ok(turn)
    }

    /// Hold the result over `GetObjectMonitorUsage`.
    pub(crate) fn turn_to_read_threads(&self) -> Result<Option<Turn>> {
        let refusal = "this JDK cannot tell a monitor's usage while a thread is being attached";
        if IS_ATTACHING.get() {
            return Err(Error::msg(refusal));
        }
        self.turn(Side::ReadingThreads, refusal)
    }

    fn turn(&self, side: Side, refusal: &str) -> Result<Option<Turn>> {
        if self.vm_kind() != VmKind::HotSpot || self.version().jdk() < 23 {
            return Ok(None);
        }
        let counts = COUNTS.lock().ignore_poison();
        let waited = LEFT.wait_timeout_while(counts, PATIENCE, |counts| counts[1 - side as usize] > 0);
        let (mut counts, wait) = waited.ignore_poison();
        if wait.timed_out() {
            return Err(Error::msg(refusal));
        }
        counts[side as usize] += 1;
        Ok(Some(Turn(side)))
    }
}
