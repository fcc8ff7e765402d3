//! The listener that takes any tools through their life: going live, `dump`, `stop`, a detach and the exit.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::lock::lock;
use crate::output::say;
use crate::tool::{Start, Started, Tool};

/// What a later attach can ask of all tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    /// Write out what there is, and go on.
    Dump,
    /// Write out what there is, and cost nothing from now on.
    Stop,
}

impl Command {
    pub(crate) fn from_options(options: &Options) -> Option<Self> {
        let is_dump = options.flag("dump");
        if options.flag("stop") { Some(Self::Stop) } else { is_dump.then_some(Self::Dump) }
    }
}

#[derive(Debug)]
pub(crate) struct Running(Vec<Slot>);

/// Empty once the tool has stopped. The lock is held while the tool writes, so that the exit waits for a dump, and
/// never over a call into the JVM.
type Slot = Mutex<Option<Started>>;

#[jvmti_listener]
impl Running {
    /// Without a tool there is no listener.
    pub(crate) fn start(jvmti: &Jvmti, tools: impl IntoIterator<Item = Start>) -> Result<Option<Self>> {
        let slots =
            tools.into_iter().map(|start| Ok(Mutex::new(Some(start(jvmti)?)))).collect::<Result<Vec<_>>>()?;
        Ok((!slots.is_empty()).then_some(Self(slots)))
    }

    #[jvmti_event]
    fn live(&self, event: &VmLive) -> Result<()> {
        self.each(|slot, tool| {
            let mut subscription = Arc::clone(tool).go_live(event.jvmti())?;
            if let Some(started) = &mut *lock(slot) {
                started.subscriptions.extend(subscription.take());
            }
            tool.catch_up(event.jvmti())
        })
    }

    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) -> Result<()> {
        let Some(command) = Command::from_options(event.options()) else { return Ok(()) };
        let obeyed = self.each(|slot, tool| {
            let caught_up = tool.catch_up(event.jvmti());
            drop(write(slot, &**tool, event.jvmti(), command));
            caught_up
        });
        if command == Command::Stop {
            // This deletes the references that the tools held. If it fails, they only stay longer.
            let _ = event.with_jni(|_| Ok(()));
        }
        obeyed
    }

    #[jvmti_event]
    fn exiting(&self, event: &VmDeath) -> Result<()> {
        self.each(|slot, tool| {
            // Ending a subscription, which may restore methods' code, would only delay the exit.
            write(slot, &**tool, event.jvmti(), Command::Stop).into_iter().for_each(Subscription::keep);
            Ok(())
        })
    }

    #[jvmti_event]
    fn detached(&self, event: &Detach) -> Result<()> {
        self.each(|slot, tool| {
            drop(write(slot, &**tool, event.jvmti(), Command::Stop));
            Ok(())
        })
    }

    /// One tool's error or panic does not keep `step` from the others. The first is returned, and the rest printed.
    fn each(&self, step: impl Fn(&Slot, &Arc<dyn Tool>) -> Result<()>) -> Result<()> {
        let mut errors = self.0.iter().filter_map(|slot| {
            let tool = Arc::clone(&lock(slot).as_ref()?.tool);
            let outcome = catch_unwind(AssertUnwindSafe(|| step(slot, &tool)));
            outcome.map_or_else(|panic| Some(describe(&*panic)), Result::err)
        });
        let first = errors.next();
        errors.for_each(say);
        first.map_or(Ok(()), Err)
    }
}

/// Writes the tool's output, unless another thread has stopped it meanwhile. A stop gives its subscriptions.
fn write(slot: &Slot, tool: &dyn Tool, jvmti: &Jvmti, command: Command) -> Vec<Subscription> {
    let writer = if command == Command::Stop { tool.stop(jvmti) } else { tool.dump(jvmti) };
    let mut started = lock(slot);
    if started.is_some() {
        writer();
    }
    started.take_if(|_| command == Command::Stop).map(|stopped| stopped.subscriptions).unwrap_or_default()
}

fn describe(panic: &dyn Any) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    Error::msg(format!("a tool panicked: {}", text.unwrap_or("no message")))
}
