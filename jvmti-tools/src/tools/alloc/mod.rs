//! The allocation profiler.

mod live;
mod sampler;
mod weight;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::sampler::Sampler;
use crate::output::{self, Report, say};
use crate::profile::Format;
use crate::tool::{Command, tool_option};

/// The JVM's own default.
const DEFAULT_INTERVAL: u32 = 512 << 10;

/// Estimates the bytes that each stack allocates of each type: `alloc=FILE[,interval=BYTES][,live]`.
///
/// It writes the file at exit, and when a later attach says `dump` or `stop`.
#[derive(Debug)]
pub struct AllocationProfiler {
    report: Report,
    format: Format,
    /// `None` after the last report. It is held while the file is written, so that the exit waits for a dump, and never
    /// over a call into the JVM, which may not return by then.
    running: Mutex<Option<(Arc<Sampler>, Subscription)>>,
}

impl AllocationProfiler {
    /// Starts sampling, if `options` has `alloc`. That needs JDK 11.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
        Settings::read(options)?.map(|settings| settings.start(jvmti)).transpose()
    }

    fn running(&self) -> MutexGuard<'_, Option<(Arc<Sampler>, Subscription)>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure is printed. As an error, it would keep the command from the other tools.
    fn obey(&self, jvmti: &Jvmti, command: Command) {
        let Some(sampler) = self.running().as_ref().map(|(sampler, _)| Arc::clone(sampler)) else { return };
        let profile = sampler.profile(jvmti).map_err(|error| error.context("cannot find the live objects"));
        let mut running = self.running();
        if running.is_none() {
            return;
        }
        let written = profile.and_then(|(profile, losses)| {
            self.report.write(|out| self.format.write(&profile, out)).map(|()| losses)
        });
        match written {
            Ok(losses) => {
                losses.iter().for_each(|loss| say(format_args!("{}: {loss}", self.report.path().display())));
            }
            Err(error) => say(error),
        }
        let stopped = running.take_if(|_| command == Command::Stop);
        drop(running);
        drop(stopped);
    }
}

#[jvmti_listener]
impl AllocationProfiler {
    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) -> Result<()> {
        let Some(command) = Command::from_options(event.options()) else { return Ok(()) };
        self.obey(event.jvmti(), command);
        // This deletes the references that a stop has dropped.
        event.with_jni(|_| Ok(()))
    }

    #[jvmti_event]
    fn exiting(&self, event: &VmDeath) {
        self.obey(event.jvmti(), Command::Stop);
    }
}

pub(crate) struct Settings {
    path: PathBuf,
    format: Format,
    interval: u32,
    is_live: bool,
}

impl Settings {
    pub(crate) fn read(options: &Options) -> Result<Option<Self>> {
        let Some(file) = tool_option(options, "alloc=FILE", &["interval", "live"])? else { return Ok(None) };
        Ok(Some(Self {
            path: output::path("alloc", file)?,
            format: Format::of("alloc", file)?,
            interval: options.get("interval").map_or(Ok(DEFAULT_INTERVAL), parse_interval)?,
            is_live: options.flag("live"),
        }))
    }

    pub(crate) fn start(self, jvmti: &Jvmti) -> Result<AllocationProfiler> {
        let report = Report::new(self.path)?;
        let sampler = Arc::new(Sampler::new(jvmti, self.interval, self.is_live)?);
        let shared = Arc::clone(&sampler);
        let subscription = jvmti.subscribe(move |event: &SampledObjectAlloc| shared.record(event))?;
        Ok(AllocationProfiler {
            report,
            format: self.format,
            running: Mutex::new(Some((sampler, subscription))),
        })
    }
}

fn parse_interval(text: &str) -> Result<u32> {
    match text.parse::<i32>() {
        Ok(bytes @ 1..) => Ok(bytes.unsigned_abs()),
        _ => Err(Error::msg(format!(
            "`interval` cannot be `{}`: expected a number of bytes from 1 to {}",
            text.escape_debug(),
            i32::MAX
        ))),
    }
}
