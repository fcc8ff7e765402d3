//! How far the JVM is, as an environment has seen it.

use std::ptr;
use std::sync::atomic::Ordering;

use super::Jvmti;
use crate::sys;

/// How far the JVM is, as the agent has seen it. Unlike `GetPhase`, this can be read on any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnvState {
    /// Before VMInit.
    Starting,
    /// From VMInit or the attach, up to the end of VMDeath.
    Live,
    /// After VMDeath.
    Dead,
    /// The load failed.
    Disposed,
}

impl Jvmti {
    pub(crate) fn is_dying(&self) -> bool {
        self.0.is_dying.load(Ordering::Acquire)
    }

    #[inline]
    pub(crate) fn env_state(&self) -> EnvState {
        match self.0.life.load(Ordering::Acquire) {
            0 => EnvState::Starting,
            1 => EnvState::Live,
            2 => EnvState::Dead,
            _ => EnvState::Disposed,
        }
    }
}

/// How far the JVM is.
#[inline]
pub(crate) fn env_state(jvmti: &Jvmti) -> EnvState {
    jvmti.env_state()
}

/// Records how far the JVM is. It never goes back.
///
/// # Safety
/// The JVM is that far: `with_jni` attaches threads on this word.
pub(crate) unsafe fn advance(jvmti: &Jvmti, life: EnvState) {
    jvmti.0.life.fetch_max(life as u8, Ordering::AcqRel);
}

/// Records that VMDeath has begun.
pub(crate) fn begin_death(jvmti: &Jvmti) {
    jvmti.0.is_dying.store(true, Ordering::Release);
}

/// Releases the references and monitors that the agent has dropped, in any phase.
///
/// # Safety
/// `jni` is the current thread's, and usable.
#[cfg(feature = "testing")]
pub(crate) unsafe fn release_dropped(jvmti: &Jvmti, jni: *mut sys::JNIEnv) {
    // SAFETY: the caller vouches for `jni`.
    unsafe { jvmti.release_queued(jni) }
}

/// Whether the current thread is attached to `vm`.
///
/// # Safety
/// `vm` is a live `JavaVM`.
pub(crate) unsafe fn is_attached(vm: *mut sys::JavaVM) -> bool {
    // SAFETY: the caller vouches for `vm`, and GetEnv works on any thread.
    let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut ptr::null_mut(), sys::JNI_VERSION_1_6) };
    // A VM without JNI refuses the version to its own threads.
    matches!(status, sys::JNI_OK | sys::JNI_EVERSION)
}
