//! Logs events with their arguments to standard error, one a line.
//!
//! The option picks events by name, as in `-agentpath:libevents.so=ThreadStart,ClassLoad`. Without it, the log has
//! every event that this JVM offers, down to each bytecode instruction.
#![forbid(unsafe_code)]
use std::io::{self, Write};

use jvmti_agent::prelude::*;
use jvmti_agent::{Event, EventInfo, for_each_event};

struct Log;

macro_rules! log_each {
    ($($event:ident $handler:ident),*) => {
        #[jvmti_listener]
        impl Log {
            $(
                #[jvmti_event(optional)]
                fn $handler(&self, event: &$event) -> Result<()> {
                    log(event)
                }
            )*
        }
    };
}

for_each_event!(log_each);

fn log(event: &impl Event) -> Result<()> {
    // Not `eprintln!`, which formats while it holds the stream's lock. Formatting asks the JVM for names, and so may
    // wait for a collection, whose own event would wait for the lock. `Debug` escapes those names.
    let line = format!("{event:?}\n");
    Ok(io::stderr().write_all(line.as_bytes())?)
}

impl Agent for Log {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let names = vm.options().as_str().split(',').map(str::trim).filter(|name| !name.is_empty());
        let picked =
            names.map(|name| require(vm.jvmti(), name).map(EventInfo::id)).collect::<Result<Vec<_>>>()?;
        if !picked.is_empty() {
            EventInfo::ALL
                .iter()
                .map(EventInfo::id)
                .filter(|id| !picked.contains(id))
                .for_each(|id| vm.skip(id));
        }
        Ok(Self)
    }
}

/// The handlers are optional, but an event that was asked for by name must not go missing in silence.
fn require(jvmti: &Jvmti, name: &str) -> Result<&'static EventInfo> {
    // Ignoring case admits both JVMTI's `VMInit` and Rust's `VmInit`.
    let Some(event) = EventInfo::ALL.iter().find(|event| event.name().eq_ignore_ascii_case(name)) else {
        let valid: Vec<_> = EventInfo::ALL.iter().map(EventInfo::name).collect();
        return Err(Error::msg(format!("unknown event `{name}`; the events are {}", valid.join(", "))));
    };
    if jvmti.version() < event.since() {
        return Err(Error::msg(format!("{} needs JDK {} or later", event.name(), event.since().jdk())));
    }
    jvmti.add_capabilities(event.capabilities()).map_err(|error| error.context(event.name()))?;
    Ok(event)
}

export_agent!(Log);
