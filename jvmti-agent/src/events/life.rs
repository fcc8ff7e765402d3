//! The events of the agent's own life.

use crate::{Jvmti, Options, Result};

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
#[derive(Debug)]
pub struct Reattach {
    pub(crate) jvmti: Jvmti,
    pub(crate) options: Options,
}

/// The process is about to end, after `VmDeath`. The JVM is dead, and other handlers may still be running.
#[derive(Debug)]
pub struct AgentUnload(pub(crate) ());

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

live_services!(VmLive Reattach);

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
}
