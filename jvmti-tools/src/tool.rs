//! What a tool is once it has started.

use std::fmt::Debug;
use std::sync::Arc;

use jvmti_agent::{Jvmti, Result, Subscription};

/// Why a tool is asked to write out what it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// It goes on, and resets nothing.
    Dump,
    /// One period of `every` ends, and the next begins.
    Period,
    /// The heap is exhausted for the first time. No Java can run. Only a profiler hears of it.
    Exhausted,
    /// It ends, in a JVM that goes on.
    Stop,
    /// The JVM or the process ends.
    Exit,
}

/// A tool that has started. Its methods are called in this order, and none once it has stopped.
pub(crate) trait Tool: Debug + Send + Sync {
    /// The JVM is live. This is the last step that can fail the start. A stop ends the subscription.
    fn go_live(self: Arc<Self>, _: &Jvmti) -> Result<Option<Subscription>> {
        Ok(None)
    }

    /// No tool has failed, so files may be replaced.
    fn begin(&self) {}

    /// Asks the JVM for the events that the tool has missed: once it has begun, and before each `dump` and `stop`.
    fn catch_up(&self, _: &Jvmti) -> Result<()> {
        Ok(())
    }

    /// Takes what there is to write. Only a profiler can count on the JVM at `Period` and `Exit`.
    fn collect(self: Arc<Self>, jvmti: &Jvmti, moment: Moment) -> Result<Writer>;
}

/// Writes a tool's output, without the JVM. One for `Stop` that has failed is called again.
pub(crate) type Writer = Box<dyn FnMut() -> Result<()> + Send>;

/// Starts a tool whose options have been read. The capabilities that it takes are given back when it stops.
pub(crate) type Start = Box<dyn FnOnce(&Jvmti) -> Result<Started>>;

#[derive(Debug)]
pub(crate) struct Started {
    pub(crate) tool: Arc<dyn Tool>,
    /// They end when the tool stops.
    pub(crate) subscriptions: Vec<Subscription>,
}
