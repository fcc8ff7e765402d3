//! What was dropped where the JVM cannot be called, kept until it can.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use jvmti_core::__private::IgnorePoison;

use super::Jvmti;
use crate::sys;

pub(crate) enum Dropped {
    Global(sys::jobject),
    Weak(sys::jweak),
    Monitor(sys::jrawMonitorID),
}

// SAFETY: each can be released on any thread of the JVM.
unsafe impl Send for Dropped {}

#[derive(Default)]
pub(crate) struct ReleaseQueue {
    /// Restricted events take this lock, so it is never held over a call into the JVM.
    queue: Mutex<Vec<Dropped>>,
    /// Written under the lock, and read without it.
    has_any: AtomicBool,
}

impl Jvmti {
    /// Queues `dropped`. This works anywhere.
    ///
    /// # Safety
    /// It is valid in this JVM, and nothing uses it again.
    pub(crate) unsafe fn release_later(&self, dropped: Dropped) {
        let releases = &self.0.releases;
        let mut queue = releases.queue.lock().ignore_poison();
        queue.push(dropped);
        releases.has_any.store(true, Relaxed);
    }

    /// The agent may never use JNI again, and until then a dropped reference keeps its object.
    pub(crate) fn release_dropped(&self) {
        if let Ok(jni) = self.admit_jni().and_then(|()| self.attached_jni()) {
            // SAFETY: JNI is usable on this thread.
            unsafe { self.release_queued(jni) };
        }
    }

    /// # Safety
    /// `jni` is the current thread's, and usable.
    #[inline]
    pub(crate) unsafe fn release_queued(&self, jni: *mut sys::JNIEnv) {
        if self.0.releases.has_any.load(Relaxed) {
            // SAFETY: the caller vouches for `jni`.
            unsafe { self.release_all(jni) };
        }
    }

    #[cold]
    unsafe fn release_all(&self, jni: *mut sys::JNIEnv) {
        let releases = &self.0.releases;
        let taken = {
            let mut queue = releases.queue.lock().ignore_poison();
            releases.has_any.store(false, Relaxed);
            std::mem::take(&mut *queue)
        };
        for dropped in taken {
            // SAFETY: JNI is usable, and `release_later` was promised that each is valid and ours.
            unsafe {
                match dropped {
                    Dropped::Global(raw) => raw_jni!(jni, DeleteGlobalRef, raw),
                    Dropped::Weak(raw) => raw_jni!(jni, DeleteWeakGlobalRef, raw),
                    Dropped::Monitor(id) => drop(call!(self, DestroyRawMonitor, id)),
                }
            }
        }
    }
}
