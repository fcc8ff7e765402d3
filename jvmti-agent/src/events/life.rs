//! The events of the agent's own life.

use std::sync::Arc;

use super::sealed::Sealed;
use crate::{EventId, Jvmti, Options, Result};

/// The JVM is live: once, at `VmInit` or at the end of an attach, whichever way the agent came.
///
/// A listener that is subscribed later gets it at once. On attach, a handler's error or panic fails the load.
#[derive(Debug)]
pub struct VmLive {
    pub(crate) jvmti: Jvmti,
    pub(crate) is_attach: bool,
}

/// The library was attached again while the agent was running, which lets a tool take commands.
///
/// A handler's error goes back to whoever attached, as a failure, and the agent goes on. An agent without a
/// handler for this refuses a second attach.
///
/// A key that no handler asked for fails the attach, but only after the handlers have run. To refuse it before
/// acting, call [`Options::finish`].
#[derive(Debug)]
pub struct Reattach {
    pub(crate) jvmti: Jvmti,
    pub(crate) options: Arc<Options>,
}

/// The agent is being [detached](Jvmti::detach) from a JVM that goes on: end its threads, and close its files and ports.
///
/// Its other handlers are off, though some may still be running. It has its capabilities until this is over.
#[derive(Debug)]
pub struct Detach {
    pub(crate) jvmti: Jvmti,
}

/// The last event: after `VmDeath`, when the JVM is dead, or after `Detach`. Other handlers may still be running.
///
/// It comes once, however often the library was attached. At exit, the exiting thread gets `ThreadEnd` before
/// `VmDeath`. Nothing waits for other handlers, so one may itself call `System.exit`. One that fails only because the
/// JVM has died is not reported. Its JNI call may never return, so do not wait here for a lock that is held across
/// one.
#[derive(Debug)]
pub struct AgentUnload(pub(crate) ());

/// The process calls C's `exit` although the JVM has not ended, so no `VmDeath` or `AgentUnload` comes. Only on Unix.
///
/// A launcher does that which returns from `main` without `DestroyJavaVM`, as `java` does if the heap is too full for
/// that call. The JVM is still running, but this thread cannot call it, and a call on another may never return.
/// So wait for that other thread with a time limit.
#[derive(Debug)]
pub struct ProcessExit {
    pub(crate) is_jvm_stuck: bool,
}

impl ProcessExit {
    /// Whether the JVM may have made the call itself, as JDK 8 to 17 do under `-XX:+ExitOnOutOfMemoryError`. It can then
    /// reach no safepoint, so no thread should call it.
    pub fn is_jvm_stuck(&self) -> bool {
        self.is_jvm_stuck
    }
}

impl Sealed for ProcessExit {}

impl Sealed for VmLive {
    fn for_handler<R>(&self, jvmti: &Jvmti, f: impl FnOnce(&Self) -> R) -> R {
        f(&Self { jvmti: jvmti.clone(), is_attach: self.is_attach })
    }
}

impl Sealed for Reattach {
    fn for_handler<R>(&self, jvmti: &Jvmti, f: impl FnOnce(&Self) -> R) -> R {
        let layout = jvmti.0.layout.get();
        self.options
            .expect_others(layout.is_some_and(|layout| layout.goes_on_to_others(jvmti.1, EventId::REATTACH)));
        f(&Self { jvmti: jvmti.clone(), options: Arc::clone(&self.options) })
    }
}

impl Sealed for Detach {
    fn for_handler<R>(&self, jvmti: &Jvmti, f: impl FnOnce(&Self) -> R) -> R {
        f(&Self { jvmti: jvmti.clone() })
    }
}

impl Sealed for AgentUnload {}

macro_rules! live_services {
    ($($event:ident)*) => {$(
        impl $event {
            /// The agent's JVMTI environment.
            pub fn jvmti(&self) -> &Jvmti {
                &self.jvmti
            }

            /// Runs `f` with JNI, by the rules of [`Jvmti::with_jni`].
            pub fn with_jni<T>(&self, f: impl for<'f> FnOnce(&mut jni::Env<'f>) -> Result<T>) -> Result<T> {
                self.jvmti.with_jni(f)
            }
        }
    )*};
}

live_services!(VmLive Reattach Detach);

impl VmLive {
    /// Whether the JVM was already running when the agent, or the subscribed listener, came.
    pub fn is_attach(&self) -> bool {
        self.is_attach
    }
}

impl Reattach {
    /// The options of this attach.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Begins this attach's [replies](crate::reply) with those that nobody was attached to hear, and forgets them.
    pub fn repeat_missed_replies(&self) {
        crate::env::replies::repeat_missed();
    }
}
