//! What was dropped where the JVM cannot be called, kept until it can.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::Jvmti;
use crate::sys;

pub(crate) enum Leftover {
    Global(sys::jobject),
    Weak(sys::jweak),
    Monitor(sys::jrawMonitorID),
}

// SAFETY: each can be released on any thread of the JVM.
unsafe impl Send for Leftover {}

#[derive(Default)]
pub(crate) struct Leftovers {
    /// Restricted events take this lock, so it is never held over a call into the JVM.
    queue: Mutex<Vec<Leftover>>,
    /// Written under the lock, and read without it.
    has_any: AtomicBool,
}

impl Jvmti {
    /// Queues `leftover`. This works anywhere.
    ///
    /// # Safety
    /// It is valid in this JVM, and nothing uses it again.
    pub(crate) unsafe fn leave(&self, leftover: Leftover) {
        let leftovers = &self.0.leftovers;
        let mut queue = leftovers.queue.lock().unwrap_or_else(PoisonError::into_inner);
        queue.push(leftover);
        leftovers.has_any.store(true, Relaxed);
    }

    /// # Safety
    /// `jni` is the current thread's, and usable.
    #[inline]
    pub(crate) unsafe fn release_leftovers(&self, jni: *mut sys::JNIEnv) {
        if self.0.leftovers.has_any.load(Relaxed) {
            // SAFETY: the caller vouches for `jni`.
            unsafe { self.release_queue(jni) };
        }
    }

    #[cold]
    unsafe fn release_queue(&self, jni: *mut sys::JNIEnv) {
        let leftovers = &self.0.leftovers;
        let taken = {
            let mut queue = leftovers.queue.lock().unwrap_or_else(PoisonError::into_inner);
            leftovers.has_any.store(false, Relaxed);
            std::mem::take(&mut *queue)
        };
        for leftover in taken {
            // SAFETY: JNI is usable, and `leave` was promised that each is valid and ours.
            unsafe {
                match leftover {
                    Leftover::Global(raw) => raw_jni!(jni, DeleteGlobalRef, raw),
                    Leftover::Weak(raw) => raw_jni!(jni, DeleteWeakGlobalRef, raw),
                    Leftover::Monitor(id) => drop(call!(self, DestroyRawMonitor, id)),
                }
            }
        }
    }
}
