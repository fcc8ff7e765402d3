//! Handlers that end the JVM, and handlers that are busy when it ends.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use jvmti_agent::prelude::*;

/// Ends the JVM in the way that `how` says.
pub(crate) struct Quit {
    how: String,
}

impl Agent for Quit {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self { how: vm.options().get("how").unwrap_or_default().to_owned() })
    }
}

#[jvmti_listener]
impl Quit {
    #[jvmti_event]
    fn live(&self, event: &VmLive) -> Result<()> {
        if self.how == "live" { crate::exit(event.jvmti(), 5) } else { Ok(()) }
    }

    #[jvmti_event]
    fn prepared(&self, event: &ClassPrepare) -> Result<()> {
        match (self.how.as_str(), event.jvmti().class_name(event.class())?.as_str()) {
            ("java", "Host") => crate::exit(event.jvmti(), 5),
            ("rust", "Host") => std::process::exit(5),
            _ => Ok(()),
        }
    }
}

/// Uses JNI, JVMTI and per-thread state in every event, and writes a file at the end.
pub(crate) struct Storm {
    file: String,
    events: AtomicU64,
    last: PerThread<String>,
}

impl Agent for Storm {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let file = vm.options().get("file").unwrap_or_default().to_owned();
        Ok(Self { file, events: 0.into(), last: PerThread::new(vm.jvmti())? })
    }
}

#[jvmti_listener]
impl Storm {
    #[jvmti_event]
    fn thrown(&self, event: &Exception) -> Result<()> {
        self.events.fetch_add(1, Relaxed);
        let trace = event.jvmti().stack_trace(event.thread(), 4)?;
        let text = format!("{} {trace}", crate::signal(event)?);
        drop(event.jvmti().global_ref(event.exception())?);
        self.last.with(|last| *last = text)
    }

    #[jvmti_event(replay)]
    fn started(&self, event: &ThreadStart) -> Result<()> {
        let name = event.jvmti().thread_name(event.thread())?;
        self.last.with(|last| *last = name)
    }

    #[jvmti_event]
    fn death(&self, _: &VmDeath) -> Result<()> {
        Ok(std::fs::write(&self.file, format!("{}\nend\n", self.events.load(Relaxed)))?)
    }

    #[jvmti_event]
    fn unload(&self, _: &AgentUnload) {
        println!("unloaded");
    }
}
