//! The lock profiler.

mod monitors;
mod parks;
mod waits;

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::monitors::Monitors;
use self::parks::Parks;
use self::waits::Waits;
use crate::entry::{Entry, Output, Parameter};
use crate::profile::Detail;
use crate::recording::Settings;
use crate::shared_interval;
use crate::tool::{Moment, Start, Started, Tool, Writer};

pub(crate) const LOCK: Entry = Entry {
    head: "lock=FILE",
    summary: "Profiles how long threads wait for locks, into a .folded, .pb.gz or .svg file.",
    output: Output::Profile,
    own: &[
        Parameter::optional(
            "interval",
            "DURATION",
            "Sample about once in this much waiting; by default 10ms",
        ),
        Detail::LINES,
        Detail::THREADS,
    ],
    read,
};

fn read(file: &str, options: &Options) -> Result<Start> {
    let (settings, interval) = (Settings::read("lock", file, options)?, shared_interval::duration(options)?);
    Ok(Box::new(move |jvmti| {
        let profile = settings.open(jvmti, ["Waits for locks", "contentions", "delay"], interval)?;
        let waits = Arc::new(Waits::new(profile, interval));
        let monitors = jvmti.subscribe(Monitors::new(jvmti, Arc::clone(&waits))?)?;
        Ok(Started { tool: waits, subscriptions: vec![monitors] })
    }))
}

impl Tool for Waits {
    fn go_live(self: Arc<Self>, jvmti: &Jvmti) -> Result<Option<Subscription>> {
        Parks::subscribe(jvmti, self).map(Some)
    }

    fn collect(self: Arc<Self>, _: &Jvmti, moment: Moment) -> Result<Writer> {
        self.profile.collect(moment)
    }
}
