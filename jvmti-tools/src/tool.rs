//! What a tool is once it has started.

use std::fmt::Debug;
use std::sync::Arc;

use jvmti_agent::{Jvmti, Result, Subscription};

/// Why a tool is asked to write out what it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(dead_code)]
pub(crate) enum Moment {
    /// It goes on, and resets nothing.
    Dump,
    /// One period of `every` ends, and the next begins.
    Period,
    /// The heap is exhausted for the first time. No Java can run.
    Exhausted,
    /// It ends, in a JVM that goes on.
    Stop,
    /// The JVM or the process ends.
    Exit,
}

/// A tool that has started. `Running` calls these, and nothing once the tool has stopped.
pub(crate) trait Tool: Debug + Send + Sync {
    /// The JVM is live and every option is accepted, so files may be replaced. A stop ends the subscription.
    fn go_live(self: Arc<Self>, _: &Jvmti) -> Result<Option<Subscription>> {
        Ok(None)
    }

    /// Asks the JVM for the events that the tool has missed: once it is live, and before each `dump` and `stop`.
    fn catch_up(&self, _: &Jvmti) -> Result<()> {
        Ok(())
    }

    /// Gets from the JVM what it needs to write out what it has.
    fn dump(&self, jvmti: &Jvmti) -> Writer<'_>;

    /// The same for the last time, at `stop` or at exit.
    fn stop(&self, jvmti: &Jvmti) -> Writer<'_> {
        self.dump(jvmti)
    }
}

/// Writes a tool's output, and prints its own failures, which do not fail a command.
///
/// The exit waits for it, so it must not call the JVM: by then such a call may never return.
pub(crate) type Writer<'a> = Box<dyn FnOnce() + 'a>;

/// Starts a tool whose options have been read.
pub(crate) type Start = Box<dyn FnOnce(&Jvmti) -> Result<Started>>;

#[derive(Debug)]
pub(crate) struct Started {
    pub(crate) tool: Arc<dyn Tool>,
    /// They end when the tool stops.
    pub(crate) subscriptions: Vec<Subscription>,
}
