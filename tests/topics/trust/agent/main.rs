//! Hands the JVM what it would take on trust. `case=` picks the topic, and `way=unchecked` the unsafe twins.
#![deny(unsafe_code)]

mod bytes;
mod natives;
mod room;
mod settings;
#[allow(unsafe_code, reason = "the twins are what it tests")]
mod twins;

use jvmti_agent::prelude::*;

use self::twins::Way;

#[derive(Listener)]
struct Trust(Option<bytes::Bytes>, Option<settings::Settings>, Option<natives::Natives>, Option<room::Room>);

impl Agent for Trust {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let way = if vm.options().get("way") == Some("unchecked") { Way::Unchecked } else { Way::Safe };
        let (case, jvmti) = (vm.options().get("case").unwrap_or_default(), vm.jvmti());
        Ok(Self(
            (case == "bytes").then(|| bytes::Bytes::new(jvmti, way)).transpose()?,
            (case == "settings").then(|| settings::Settings::new(jvmti, way)).transpose()?,
            (case == "natives").then_some(natives::Natives(way)),
            (case == "room").then(|| room::Room::new(jvmti)).transpose()?,
        ))
    }
}

export_agent!(Trust);

/// Prints `WHAT: done`, or the refusal.
fn show(what: &str, result: Result<()>) {
    println!("{what}: {}", result.map_or_else(|error| error.to_string(), |()| "done".to_owned()));
}
