//! The same events with and without `replay`. Standard output is left to `-verbose:class`.

use jvmti_agent::prelude::*;

pub(crate) struct Replay;

#[jvmti_listener]
impl Replay {
    #[jvmti_event]
    fn live(&self, _: &VmLive) {
        eprintln!("live");
    }

    #[jvmti_event(replay)]
    fn loaded(&self, event: &ClassLoad) -> Result<()> {
        eprintln!("all loaded {}", event.jvmti().class_name(event.class())?);
        Ok(())
    }

    #[jvmti_event(replay)]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        // This is an error for a class that is not prepared.
        event.jvmti().class_methods(event.class())?;
        eprintln!("all prepared {}", event.jvmti().class_name(event.class())?);
        Ok(())
    }

    #[jvmti_event(replay)]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        eprintln!("all started {}", event.jvmti().thread_name(event.thread())?);
        Ok(())
    }

    #[jvmti_event]
    fn newly_prepared(&self, event: &ClassPrepare) -> Result<()> {
        eprintln!("new prepared {}", event.jvmti().class_name(event.class())?);
        Ok(())
    }

    #[jvmti_event]
    fn newly_started(&self, event: &ThreadStart) {
        // A thread has no name before the live phase.
        eprintln!("new started {}", event.jvmti().thread_name(event.thread()).unwrap_or_default());
    }
}
