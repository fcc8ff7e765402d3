//! What is left of JVMTI while the collector runs.

use std::any::Any;

use crate::env::Jvmti;
use crate::functions::monitors::raw::RawMonitor;
use crate::{Result, Version};

/// The environment as a restricted event gets it: the garbage collection events and `ObjectFree`.
///
/// The application may be stopped in the middle of a JNI or JVMTI call, so a handler that waits for a lock
/// that is ever held across such a call deadlocks the JVM.
#[derive(Debug)]
#[repr(transparent)]
pub struct RestrictedJvmti(pub(crate) Jvmti);

impl RestrictedJvmti {
    #[inline]
    pub(crate) fn new(jvmti: &Jvmti) -> &Self {
        // SAFETY: this type is a transparent `Jvmti`.
        unsafe { &*std::ptr::from_ref(jvmti).cast() }
    }

    /// As [`Jvmti::version`].
    pub fn version(&self) -> Version {
        self.0.version()
    }

    /// As [`Jvmti::time`].
    pub fn time(&self) -> Result<i64> {
        self.0.time()
    }

    /// As [`Jvmti::raw_monitor`].
    pub fn raw_monitor<T>(&self, name: &str, value: T) -> Result<RawMonitor<T>> {
        self.0.raw_monitor(name, value)
    }

    /// As [`Jvmti::local_storage`].
    pub fn local_storage<T: Any + Send + Sync>(&self) -> Result<&T> {
        self.0.local_storage()
    }

    /// As [`Jvmti::set_local_storage`].
    pub fn set_local_storage<T: Any + Send + Sync>(&self, value: T) -> Result<()> {
        self.0.set_local_storage(value)
    }
}
