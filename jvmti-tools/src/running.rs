//! The listeners that take any tools through their life: going live, `dump`, `stop`, a detach and the exit.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use jvmti_agent::prelude::*;
use jvmti_agent::{Options, Phase};

use crate::lock::lock;
use crate::output::{hold_claims_for_good, say};
use crate::slot::{PATIENCE, Request, Slot};
use crate::tool::Moment;

/// What a later attach asks for with `dump` or `stop`.
pub(crate) fn command(options: &Options) -> Option<Moment> {
    let is_dump = options.flag("dump");
    if options.flag("stop") { Some(Moment::Stop) } else { is_dump.then_some(Moment::Dump) }
}

/// One tool's failure does not keep the others from writing. The first is returned, and the rest printed.
pub(crate) fn write_all(slots: &[Arc<Slot>], moment: Moment) -> Result<()> {
    let mut errors = slots.iter().filter_map(|slot| slot.write(moment).err());
    let first = errors.next();
    errors.for_each(say);
    match first {
        Some(error) if moment == Moment::Stop => {
            Err(Error::msg(format!("{error}; the next `stop` tries again")))
        }
        first => first.map_or(Ok(()), Err),
    }
}

#[derive(Debug, Default)]
pub(crate) struct Running(Mutex<Vec<Arc<Slot>>>);

#[jvmti_listener]
impl Running {
    /// Starts all of the tools or none. They begin at `VmLive`, or with [`begin`](Self::begin).
    pub(crate) fn start(
        &self,
        jvmti: &Jvmti,
        tools: Vec<Request>,
        session: Option<&str>,
    ) -> Result<Vec<Arc<Slot>>> {
        let slots: Vec<_> =
            tools.into_iter().map(|tool| Slot::start(jvmti, tool, session)).collect::<Result<_>>()?;
        if jvmti.phase()? != Phase::LIVE {
            hold_claims_for_good();
        }
        lock(&self.0).extend_from_slice(&slots);
        Ok(slots)
    }

    /// Replaces no file until each tool has got all that it needs.
    pub(crate) fn begin(slots: &[Arc<Slot>]) -> Result<()> {
        slots.iter().try_for_each(Slot::go_live).inspect_err(|_| slots.iter().for_each(|slot| slot.end()))?;
        slots.iter().filter_map(|slot| slot.begin().err()).for_each(say);
        Ok(())
    }

    /// Those that have not ended.
    pub(crate) fn slots(&self) -> Vec<Arc<Slot>> {
        let mut slots = lock(&self.0);
        slots.retain(|slot| !slot.has_ended());
        slots.clone()
    }

    #[jvmti_event]
    fn live(&self, _: &VmLive) -> Result<()> {
        Self::begin(&self.slots())
    }

    #[jvmti_event]
    fn exiting(&self, _: &VmDeath) {
        write_all(&self.slots(), Moment::Exit).unwrap_or_else(say);
    }

    #[jvmti_event]
    fn exiting_without_jvm(&self, event: &ProcessExit) {
        let (slots, deadline) = (self.slots(), Instant::now() + PATIENCE);
        slots.iter().for_each(|slot| slot.announce_exit(!event.is_jvm_stuck()));
        slots.iter().for_each(|slot| slot.await_end(deadline));
    }

    #[jvmti_event]
    fn detached(&self, _: &Detach) {
        self.slots().iter().for_each(|slot| slot.stop_anyway());
    }
}

/// When a load fails, or the agent drops a tool that it has subscribed.
impl Drop for Running {
    fn drop(&mut self) {
        self.slots().iter().for_each(|slot| slot.end());
    }
}

/// Tools in another's agent, which obey `dump` and `stop`.
#[derive(Debug, Listener)]
pub(crate) struct Embedded(Running);

#[jvmti_listener(with_fields)]
impl Embedded {
    /// Without a tool there is no listener.
    pub(crate) fn start(jvmti: &Jvmti, tools: Vec<Request>) -> Result<Option<Self>> {
        let running = Running::default();
        Ok((!running.start(jvmti, tools, None)?.is_empty()).then_some(Self(running)))
    }

    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) -> Result<()> {
        let Some(moment) = command(event.options()) else { return Ok(()) };
        event.repeat_missed_replies();
        write_all(&self.0.slots(), moment)
    }
}
