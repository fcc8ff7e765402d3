//! The jitdump: each piece of code with its time, its bytes and its source lines.

#[cfg(target_os = "linux")]
mod lines;
#[cfg(target_os = "linux")]
mod records;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

#[cfg(target_os = "linux")]
use self::records::create;
use super::recorder::Recorder;

/// Writes the `jit-PID.dump` that `perf inject --jit` reads. It needs Linux.
#[derive(Debug, Listener)]
pub struct JitDump(Recorder);

impl JitDump {
    /// Reads `jitdump[=DIR]` and creates the file. Without `jitdump` it gives `None`.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
        options.get("jitdump").map(|folder| create(jvmti, folder).map(Self)).transpose()
    }
}

#[cfg(not(target_os = "linux"))]
fn create(_: &Jvmti, _: &str) -> Result<Recorder> {
    Err(Error::msg(format!("`jitdump` needs Linux, and this is {}", std::env::consts::OS)))
}
