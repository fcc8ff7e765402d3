//! Raw monitors: a lock, and a condition variable whose wait a Java interrupt ends.

use std::cell::UnsafeCell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use jni::objects::JThread;
use jni::strings::JNIString;

use super::condition::Condition;
use super::lock::Lock;
use crate::env::Jvmti;
use crate::env::attach_guard::current_jni;
use crate::env::release_queue::Dropped;
use crate::env::state::EnvState;
use crate::env::thread_flags::ThreadFlag;
use crate::functions::threads::suspension::SUSPENSIONS;
use crate::{Error, ErrorCode, Phase, Result, sys};

/// A value behind a JVMTI raw monitor: a `Mutex` and a `Condvar` in one, without poisoning.
///
/// It works in `Agent::load`, in every event but `ProcessExit`, and on every attached thread. If a restricted event
/// locks it, no thread may hold it while it calls the JVM or uses another monitor, because that waits for the end of
/// the pause. Its own guard's methods are safe from this. A thread that you suspend while you hold the guard does not get
/// the lock until it is resumed.
///
/// On a plain `std::thread`, lock and unlock inside one `with_jni`. Here a collection wakes a thread of the agent's:
///
/// ```
/// use jvmti_agent::RawMonitor;
/// use jvmti_agent::prelude::*;
///
/// type Pauses = RawMonitor<u32>;
///
/// #[jvmti_event]
/// fn paused(event: &GarbageCollectionFinish) -> Result<()> {
///     let mut pauses = event.jvmti().local_storage::<Pauses>()?.lock()?;
///     *pauses += 1;
///     pauses.notify()
/// }
///
/// #[jvmti_event]
/// fn started(event: &VmInit) -> Result<()> {
///     event.jvmti().spawn_thread("pause reporter", |jvmti| {
///         loop {
///             let mut pauses = jvmti.local_storage::<Pauses>()?.lock()?;
///             while *pauses == 0 {
///                 pauses.wait(None)?;
///             }
///             let count = std::mem::take(&mut *pauses);
///             drop(pauses);
///             println!("{count} more pauses");
///         }
///     })?;
///     Ok(())
/// }
///
/// #[derive(Listener)]
/// struct Reporter(paused, started);
///
/// impl Agent for Reporter {
///     fn load(vm: &mut Load<'_>) -> Result<Self> {
///         vm.jvmti().set_local_storage::<Pauses>(vm.jvmti().raw_monitor("pauses", 0)?)?;
///         Ok(Self(paused {}, started {}))
///     }
/// }
/// ```
pub struct RawMonitor<T> {
    jvmti: Jvmti,
    lock: Lock,
    condition: Condition,
    value: UnsafeCell<T>,
}

// SAFETY: the id works on every thread.
unsafe impl<T: Send> Send for RawMonitor<T> {}
// SAFETY: the lock lets one guard at a time reach the value.
unsafe impl<T: Send> Sync for RawMonitor<T> {}

/// Holds a [`RawMonitor`], and derefs to its value.
///
/// The monitor stays locked for ever if its guard is forgotten.
#[must_use = "the monitor is unlocked when the guard is dropped"]
pub struct RawMonitorGuard<'a, T> {
    monitor: &'a RawMonitor<T>,
    not_send: PhantomData<*const ()>,
}

/// The current thread, as the JVM's monitors see it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    /// In `Agent_OnLoad`. No other thread may lock yet, and HotSpot has none to record as the owner.
    Loading,
    Jvm,
}

impl Jvmti {
    /// Puts `value` behind a new raw monitor, at load or in the live phase. The name is for debuggers.
    pub fn raw_monitor<T>(&self, name: &str, value: T) -> Result<RawMonitor<T>> {
        self.monitor_caller()?;
        let name = JNIString::new(name);
        // SAFETY: the name is modified UTF-8, and the JVM copies it.
        let condition = Condition::new(unsafe { get!(self, CreateRawMonitor, name.as_ptr()) }?);
        Ok(RawMonitor { jvmti: self.clone(), lock: Lock::default(), condition, value: value.into() })
    }

    /// # Safety
    /// Nobody owns the monitor or waits for it, and nothing uses it again.
    unsafe fn destroy_monitor(&self, id: sys::jrawMonitorID) {
        // SAFETY: the caller vouches for the monitor. A failure only leaks it.
        unsafe {
            match self.monitor_caller() {
                Ok(Caller::Jvm) => drop(call!(self, DestroyRawMonitor, id)),
                _ => self.release_later(Dropped::Monitor(id)),
            }
        }
    }

    /// Refuses a thread that the JVM does not know, on which JDK 8 and 11 crash.
    fn monitor_caller(&self) -> Result<Caller> {
        if ThreadFlag::Exiting.is_current() {
            return Err(Error::msg("a raw monitor cannot be used in ProcessExit; use a `Mutex`"));
        }
        // SAFETY: the `JavaVM` outlives the environment.
        let jni = unsafe { current_jni(self.0.vm) };
        if !jni.is_null() || ThreadFlag::Restricted.is_current() || ThreadFlag::NoJni.is_current() {
            return Ok(Caller::Jvm);
        }
        // SAFETY: as above. This is a thread of a VM that has no JNI.
        if unsafe { crate::env::state::is_attached(self.0.vm) } {
            return Ok(Caller::Jvm);
        }
        if jvmti_core::__private::panics::is_catching()
            && self.env_state() == EnvState::Starting
            && self.phase()? == Phase::ONLOAD
        {
            return Ok(Caller::Loading);
        }
        let message =
            "a raw monitor needs a thread that is attached to the JVM; use it inside `Jvmti::with_jni`";
        Err(Error::with_code(ErrorCode::UNATTACHED_THREAD, message))
    }
}

impl<T> RawMonitor<T> {
    /// Waits for the monitor and locks it.
    ///
    /// It is an error on a thread that is not attached, and on one that holds the monitor already.
    pub fn lock(&self) -> Result<RawMonitorGuard<'_, T>> {
        self.jvmti.monitor_caller()?;
        if !self.enter() {
            return Err(Error::msg("this thread has already locked the raw monitor"));
        }
        Ok(RawMonitorGuard { monitor: self, not_send: PhantomData })
    }

    /// As [`Lock::enter`]. A thread that the last owner has suspended stops before it has the lock, and not with it.
    fn enter(&self) -> bool {
        loop {
            let suspensions = SUSPENSIONS.load(SeqCst);
            if suspensions > 0 {
                _ = self.jvmti.thread_state(&JThread::null());
            }
            let is_entered = self.lock.enter();
            if !is_entered || SUSPENSIONS.load(SeqCst) == suspensions || ThreadFlag::Restricted.is_current() {
                return is_entered;
            }
            self.lock.exit();
        }
    }
}

impl<T> RawMonitorGuard<'_, T> {
    /// Unlocks the monitor until it is notified or the timeout passes, and locks it again.
    ///
    /// It may also return for no reason, so call it in a loop. If the Java thread is interrupted, the error is
    /// [`INTERRUPT`](ErrorCode::INTERRUPT) within 50 ms, and the interrupt is used up, except that on JDK 21 a virtual
    /// thread keeps its status. It is an error in a restricted event, and in `Agent::load` at start-up, where no other
    /// thread runs. The monitor is locked after an error too.
    pub fn wait(&mut self, timeout: Option<Duration>) -> Result<()> {
        if self.monitor.jvmti.monitor_caller()? == Caller::Loading {
            let message = "a raw monitor cannot be waited on before the JVM has threads";
            return Err(Error::with_code(ErrorCode::WRONG_PHASE, message));
        }
        if ThreadFlag::Restricted.is_current() {
            return Err(Error::msg("a raw monitor cannot be waited on in a restricted event or a heap walk"));
        }
        let RawMonitor { jvmti, lock, condition, .. } = self.monitor;
        let epoch = condition.epoch();
        lock.exit();
        // SAFETY: the monitor exists, and the JVM knows this thread.
        let waited = unsafe { condition.wait(jvmti, epoch, timeout.unwrap_or(Duration::MAX)) };
        // It fails only if a handler that the wait has caused has forgotten a guard.
        while !self.monitor.enter() {
            std::thread::park();
        }
        waited
    }

    /// Wakes at least one thread that waits, once the monitor is unlocked.
    pub fn notify(&self) -> Result<()> {
        self.notify_all()
    }

    /// Wakes every thread that waits, once the monitor is unlocked.
    pub fn notify_all(&self) -> Result<()> {
        self.monitor.jvmti.monitor_caller().map(|_| self.monitor.condition.advance())
    }
}

impl<T> Deref for RawMonitorGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard has the lock, and lets it go only while it is borrowed exclusively.
        unsafe { &*self.monitor.value.get() }
    }
}

impl<T> DerefMut for RawMonitorGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.monitor.value.get() }
    }
}

impl<T> Drop for RawMonitorGuard<'_, T> {
    fn drop(&mut self) {
        self.monitor.lock.exit();
    }
}

impl<T> Drop for RawMonitor<T> {
    fn drop(&mut self) {
        // SAFETY: the JVM's monitor is entered only during a call on this one.
        unsafe { self.jvmti.destroy_monitor(self.condition.id) };
    }
}

impl<T> fmt::Debug for RawMonitor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RawMonitor({:p})", self.condition.id)
    }
}

impl<T: fmt::Debug> fmt::Debug for RawMonitorGuard<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
