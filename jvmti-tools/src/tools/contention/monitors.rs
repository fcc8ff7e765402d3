//! Waits to enter `synchronized` code.

use std::sync::Arc;
use std::time::Instant;

use jvmti_agent::prelude::*;

use super::waits::Waits;

pub(super) struct Monitors {
    waits: Arc<Waits>,
    /// From JDK 24 on, a virtual thread may get the monitor on another carrier, so a `thread_local!` will not do.
    blocked_since: PerThread<Option<Instant>>,
}

impl Monitors {
    pub(super) fn new(jvmti: &Jvmti, waits: Arc<Waits>) -> Result<Self> {
        Ok(Self { waits, blocked_since: PerThread::new(jvmti)? })
    }
}

#[jvmti_listener]
impl Monitors {
    #[jvmti_event]
    fn blocked(&self, _: &MonitorContendedEnter) -> Result<()> {
        self.blocked_since.with(|since| *since = Some(Instant::now()))
    }

    #[jvmti_event]
    fn entered(&self, event: &MonitorContendedEntered) -> Result<()> {
        // A wait that is older than the tool has no start.
        let since = self.blocked_since.with(Option::take)?;
        let Some(weight) = since.and_then(|since| self.waits.draw(since.elapsed())) else { return Ok(()) };
        let jvmti = event.jvmti();
        self.waits.add(jvmti, event.thread(), None, &jvmti.object_class_name(event.object())?, weight)
    }
}
