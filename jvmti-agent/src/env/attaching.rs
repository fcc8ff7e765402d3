//! Keeps the threads that this crate attaches clear of two faults that HotSpot has with any attaching thread.
//!
//! Such a thread is on the JVM's list before it has a `Thread` object.
//!
//! - From JDK 23 on, `GetObjectMonitorUsage` reads that object of every thread.
//! - On JDK 19 to 21, sampling the allocation of that object gives the thread a JVMTI state without one. A call that
//!   looks the state up by the object makes a second, and the first is left pointing at the thread once it is freed.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use jni::objects::JThread;

use super::{Jvmti, VmKind};
use crate::{Capabilities, Error, ErrorCode, Result};

/// What an attached thread is called, by which every agent knows it.
pub(crate) const VISITOR: &CStr = c"Attached Rust thread";

/// The other side may be suspended, or in a handler that waits for this one.
const PATIENCE: Duration = Duration::from_secs(1);

/// How many threads are on each [`Side`]. Never held over a call to the JVM.
static COUNTS: Mutex<[usize; 2]> = Mutex::new([0; 2]);
static LEFT: Condvar = Condvar::new();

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
        COUNTS.lock().unwrap_or_else(PoisonError::into_inner)[self.0 as usize] -= 1;
        LEFT.notify_all();
    }
}

impl Jvmti {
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
        let counts = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = LEFT.wait_timeout_while(counts, PATIENCE, |counts| counts[1 - side as usize] > 0);
        let (mut counts, wait) = waited.unwrap_or_else(PoisonError::into_inner);
        if wait.timed_out() {
            return Err(Error::msg(refusal));
        }
        counts[side as usize] += 1;
        Ok(Some(Turn(side)))
    }

    /// Refuses a thread for which HotSpot would make a second state.
    pub(crate) fn check_state_is_found(&self, thread: &JThread<'_>) -> Result<()> {
        const SAMPLING: Capabilities = Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS;
        if self.vm_kind() != VmKind::HotSpot || !(19..=21).contains(&self.version().jdk()) {
            return Ok(());
        }
        // Only one agent can have it.
        let is_sampling =
            self.capabilities()?.contains(SAMPLING) || !self.potential_capabilities()?.contains(SAMPLING);
        let is_visitor = |name: String| match name.as_bytes() {
            // The thread's constructor may be running.
            b"" => {
                self.is_virtual(thread).is_ok_and(|is_virtual| !is_virtual)
                    && self.thread_state(thread).is_ok_and(|state| !state.is_alive())
            }
            name => name == VISITOR.to_bytes(),
        };
        if is_sampling && self.thread_name(thread).is_ok_and(is_visitor) {
            let message = "while an agent can sample allocations, this JDK cannot follow a thread that `with_jni` \
                attached; use one from `spawn_thread`";
            return Err(Error::with_code(ErrorCode::NOT_AVAILABLE, message));
        }
        Ok(())
    }
}
