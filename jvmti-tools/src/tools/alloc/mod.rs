//! The allocation profiler.

mod live;
mod sampler;
mod weight;

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::sampler::Sampler;
use crate::entry::{Entry, Output, Parameter};
use crate::output::Destination;
use crate::profile::format_of;
use crate::profile_file::ProfileFile;
use crate::tool::{Moment, Start, Started, Tool, Writer};

pub(crate) const ALLOC: Entry = Entry {
    head: "alloc=FILE",
    summary: "Profiles allocations, or live objects, into a .folded, .pb.gz or .svg file.",
    output: Output::Profile,
    own: &[
        Parameter::optional("interval", "BYTES", "Sample about one object in this many bytes, such as 512k"),
        Parameter::flag("live", "Count only the objects that are still reachable"),
    ],
    read,
};

/// The JVM's own default.
const DEFAULT_INTERVAL: u32 = 512 << 10;

fn read(file: &str, options: &Options) -> Result<Start> {
    let (destination, format) = (Destination::read("alloc", file, options)?, format_of("alloc", file)?);
    let interval = options.get("interval").map_or(Ok(DEFAULT_INTERVAL), parse_interval)?;
    let is_live = options.flag("live");
    Ok(Box::new(move |jvmti| {
        let file = ProfileFile::new(destination, format, is_live)?;
        let tool = Arc::new(Alloc { file, sampler: Sampler::new(jvmti, interval, is_live)? });
        let shared = Arc::clone(&tool);
        let sampling = jvmti.subscribe(move |event: &SampledObjectAlloc| shared.sampler.record(event))?;
        Ok(Started { tool, subscriptions: vec![sampling] })
    }))
}

#[derive(Debug)]
struct Alloc {
    file: Arc<ProfileFile>,
    sampler: Sampler,
}

impl Tool for Alloc {
    fn collect(self: Arc<Self>, jvmti: &Jvmti, moment: Moment) -> Result<Writer> {
        self.file.collect(moment, |_| self.sampler.profile(jvmti).context("cannot find the live objects"))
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
