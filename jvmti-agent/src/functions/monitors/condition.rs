//! The waiting half of a `RawMonitor`.
//!
//! On a Java thread, RawMonitorNotify stops for a pause with the monitor held, so a collection event that then
//! enters that monitor deadlocks the JVM. So only one thread at a time notifies on it. The others leave their
//! request with that thread, and never wait for it.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::env::Jvmti;
use crate::{Result, sys};

pub(crate) struct Condition {
    pub(crate) id: sys::jrawMonitorID,
    /// How many notifications there have been.
    epoch: AtomicUsize,
    /// Notifications that are not delivered yet. Whoever raises it from 0 delivers until it is 0 again.
    requests: AtomicUsize,
    /// Changed only inside the monitor.
    waiters: AtomicUsize,
}

impl Condition {
    pub(crate) fn new(id: sys::jrawMonitorID) -> Self {
        Self { id, epoch: 0.into(), requests: 0.into(), waiters: 0.into() }
    }

    pub(crate) fn epoch(&self) -> usize {
        self.epoch.load(SeqCst)
    }

    /// Ends the epoch. Those who wait already are woken by [`wake`](Self::wake).
    pub(crate) fn advance(&self) {
        self.epoch.fetch_add(1, SeqCst);
    }

    /// Waits, unless `epoch` has ended.
    ///
    /// # Safety
    /// The monitor exists, and the JVM knows this thread.
    pub(crate) unsafe fn wait(&self, jvmti: &Jvmti, epoch: usize, millis: sys::jlong) -> Result<()> {
        // SAFETY: the caller vouches for both.
        unsafe {
            call!(jvmti, RawMonitorEnter, self.id)?;
            self.waiters.fetch_add(1, SeqCst);
            let waited =
                if self.epoch() == epoch { call!(jvmti, RawMonitorWait, self.id, millis) } else { Ok(()) };
            self.waiters.fetch_sub(1, SeqCst);
            waited.and(call!(jvmti, RawMonitorExit, self.id))
        }
    }

    /// Wakes every waiter: one that came after the notification must not use it up.
    ///
    /// # Safety
    /// As for [`wait`](Self::wait).
    pub(crate) unsafe fn wake(&self, jvmti: &Jvmti) {
        let mut requests = usize::from(self.requests.fetch_add(1, SeqCst) == 0);
        while requests != 0 {
            // SAFETY: the caller vouches for both. The calls fail only after a failed load.
            let _ = unsafe {
                call!(jvmti, RawMonitorEnter, self.id).and_then(|()| {
                    let notified = match self.waiters.load(SeqCst) {
                        0 => Ok(()),
                        1 => call!(jvmti, RawMonitorNotify, self.id),
                        _ => call!(jvmti, RawMonitorNotifyAll, self.id),
                    };
                    notified.and(call!(jvmti, RawMonitorExit, self.id))
                })
            };
            requests = self.requests.fetch_sub(requests, SeqCst) - requests;
        }
    }
}
