//! What a tool is: an [`Entry`] that reads its options and starts it, and a [`Tool`] that goes live, dumps and stops.

use std::fmt::Debug;
use std::sync::Arc;

use jvmti_agent::{Jvmti, Options, Result, Subscription};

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

/// A tool in the catalog.
pub(crate) struct Entry {
    /// As the help shows it: `name=FILE[,option=VALUE][,flag]`. The keys are taken from here.
    pub(crate) usage: &'static str,
    pub(crate) summary: &'static str,
    /// Gets the value of the first key. It changes no file, since a later tool's options may be refused.
    pub(crate) read: fn(&str, &Options) -> Result<Start>,
}

impl Entry {
    /// The key that asks for the tool.
    pub(crate) fn name(&self) -> &'static str {
        before(self.usage, &['=', ',', '[', ']'])
    }

    /// That key with its value, as in `alloc=FILE`.
    pub(crate) fn head(&self) -> &'static str {
        before(self.usage, &[',', '['])
    }

    /// Its other keys.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &'static str> {
        self.usage.split(',').skip(1).map(|option| before(option, &['=', '[', ']']))
    }
}

fn before<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split_once(ends).map_or(text, |(start, _)| start)
}
