//! The profilers of CPU time and of wall time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::entry::{Entry, Output, Parameter};
use crate::lock::lock;
use crate::profile::Detail;
use crate::recording::{Profile, Settings};
use crate::shared_interval;
use crate::tool::{Moment, Start, Started, Tool, Writer};

pub(crate) const CPU: Entry = Entry {
    head: "cpu=FILE",
    summary: "Profiles where threads use the CPU, into a .folded, .pb.gz or .svg file.",
    output: Output::Profile,
    own: &[INTERVAL, Detail::LINES, Detail::THREADS],
    read: |file, options| read("cpu", "CPU time", Sampling::cpu, file, options),
};

pub(crate) const WALL: Entry = Entry {
    head: "wall=FILE",
    summary: "Profiles where threads run or wait, into a .folded, .pb.gz or .svg file.",
    read: |file, options| read("wall", "Wall time", Sampling::wall, file, options),
    ..CPU
};

const INTERVAL: Parameter =
    Parameter::optional("interval", "DURATION", "Sample each thread this often; by default 10ms");

fn read(
    tool: &'static str,
    title: &'static str,
    sampling: fn(Duration) -> Sampling,
    file: &str,
    options: &Options,
) -> Result<Start> {
    let (settings, interval) = (Settings::read(tool, file, options)?, shared_interval::duration(options)?);
    if !(Duration::from_micros(100)..=Duration::from_hours(1)).contains(&interval) {
        return Err(Error::msg(format!("`interval` must be from 100us to 1h for `{tool}`")));
    }
    Ok(Box::new(move |jvmti| {
        let profile = Arc::new(settings.open(jvmti, [title, "samples", tool], interval)?);
        let filled = Arc::clone(&profile);
        let samples = jvmti
            .subscribe_samples(sampling(interval), move |event: &StackSampled| filled.add_sample(event))
            .context(format!("`{tool}` cannot sample"))?;
        let tool = Arc::new(Time { profile, samples: Mutex::new(Some(samples)) });
        Ok(Started { tool, subscriptions: Vec::new() })
    }))
}

#[derive(Debug)]
struct Time {
    profile: Arc<Profile>,
    /// Dropping it delivers the last samples, so a stop does that first. At exit they come before `VmDeath`.
    samples: Mutex<Option<Subscription>>,
}

impl Tool for Time {
    fn collect(self: Arc<Self>, _: &Jvmti, moment: Moment) -> Result<Writer> {
        let ended = lock(&self.samples).take_if(|_| moment == Moment::Stop);
        drop(ended);
        self.profile.collect(moment)
    }
}
