//! The jitdump: each piece of code with its time, its bytes and its source lines.

#[cfg(target_os = "linux")]
mod lines;
#[cfg(target_os = "linux")]
mod records;

use std::path::PathBuf;
use std::{fs, process};

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

#[cfg(target_os = "linux")]
use self::records::create;
use super::create_afresh;
use super::recorder::Recorder;
use crate::output;

/// Writes the `jit-PID.dump` that `perf inject --jit` reads. It needs Linux.
#[derive(Debug, Listener)]
pub struct JitDump(Recorder);

impl JitDump {
    /// Starts recording, if `options` has `jitdump[=DIR]`.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
        Settings::read(options)?.map(|settings| settings.start(jvmti)).transpose()
    }
}

pub(crate) struct Settings {
    path: PathBuf,
}

impl Settings {
    pub(crate) fn read(options: &Options) -> Result<Option<Self>> {
        let Some(folder) = options.get("jitdump") else { return Ok(None) };
        let path = output::path("jitdump", if folder.is_empty() { "." } else { folder })?
            .join(format!("jit-{}.dump", process::id()));
        // Now, since the default map is replaced before this tool starts.
        let trial = path.with_extension("trial");
        create_afresh(&trial).and_then(|_| Ok(fs::remove_file(&trial)?))?;
        Ok(Some(Self { path }))
    }

    pub(crate) fn start(self, jvmti: &Jvmti) -> Result<JitDump> {
        create(jvmti, self.path).map(JitDump)
    }
}

#[cfg(not(target_os = "linux"))]
fn create(_: &Jvmti, _: PathBuf) -> Result<Recorder> {
    Err(Error::msg(format!("`jitdump` needs Linux, and this is {}", std::env::consts::OS)))
}
