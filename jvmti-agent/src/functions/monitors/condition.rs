//! The waiting half of a `RawMonitor`.
//!
//! A thread can stop while it owns the JVM's monitor: for a pause, because it is suspended, or for a Java lock. So no
//! thread ever waits for that. It serves only to use up an interrupt, which a waiter looks for now and then.

use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use crate::env::Jvmti;
use crate::{Result, sys};

/// How long an interrupt can go unnoticed.
const SLICE: Duration = Duration::from_millis(50);

pub(crate) struct Condition {
    pub(crate) id: sys::jrawMonitorID,
    /// Held while the JVM's monitor is, and never waited for.
    turn: Mutex<()>,
    /// How many notifications there have been. Never held over a call to the JVM.
    epoch: Mutex<usize>,
    has_advanced: Condvar,
}

impl Condition {
    pub(crate) fn new(id: sys::jrawMonitorID) -> Self {
        Self { id, turn: Mutex::new(()), epoch: Mutex::new(0), has_advanced: Condvar::new() }
    }

    pub(crate) fn epoch(&self) -> usize {
        *self.epoch.lock().ignore_poison()
    }

    /// Ends the epoch, and wakes every waiter.
    pub(crate) fn advance(&self) {
        *self.epoch.lock().ignore_poison() += 1;
        self.has_advanced.notify_all();
    }

    /// Waits until `epoch` has ended.
    ///
    /// # Safety
    /// The monitor exists, and the JVM knows this thread.
    pub(crate) unsafe fn wait(&self, jvmti: &Jvmti, epoch: usize, timeout: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            let (slice, own) = (timeout.saturating_sub(start.elapsed()).min(SLICE), self.epoch.lock());
            let waited =
                self.has_advanced.wait_timeout_while(own.ignore_poison(), slice, |now| *now == epoch);
            let is_notified = !waited.ignore_poison().1.timed_out();
            let state = jvmti.thread_state(&JThread::null());
            if state.map_or(!is_notified, |state| state.is_interrupted()) {
                // SAFETY: the caller vouches for both.
                unsafe { self.take_interrupt(jvmti) }?;
            }
            if is_notified || start.elapsed() >= timeout {
                return Ok(());
            }
        }
    }

    /// # Safety
    /// As for [`wait`](Self::wait).
    unsafe fn take_interrupt(&self, jvmti: &Jvmti) -> Result<()> {
        let Ok(_turn) = self.turn.try_lock() else { return Ok(()) };
        // SAFETY: the caller vouches for both.
        unsafe {
            call!(jvmti, RawMonitorEnter, self.id)?;
            call!(jvmti, RawMonitorWait, self.id, 1).and(call!(jvmti, RawMonitorExit, self.id))
        }
    }
}
