//! The allocation profiler.

mod live;
mod sampler;
mod weight;

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::sampler::Sampler;
use crate::entry::{Entry, Output, Parameter};
use crate::output::{self, Report, say};
use crate::profile::{Format, format_of};
use crate::tool::{Start, Started, Tool, Writer};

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
    let (path, format) = (output::path("alloc", file)?, format_of("alloc", file)?);
    let interval = options.get("interval").map_or(Ok(DEFAULT_INTERVAL), parse_interval)?;
    let is_live = options.flag("live");
    Ok(Box::new(move |jvmti| {
        let report = Report::new(path)?;
        let tool = Arc::new(Alloc { report, format, sampler: Sampler::new(jvmti, interval, is_live)? });
        let shared = Arc::clone(&tool);
        let sampling = jvmti.subscribe(move |event: &SampledObjectAlloc| shared.sampler.record(event))?;
        Ok(Started { tool, subscriptions: vec![sampling] })
    }))
}

#[derive(Debug)]
struct Alloc {
    report: Report,
    format: Format,
    sampler: Sampler,
}

impl Tool for Alloc {
    fn dump(&self, jvmti: &Jvmti) -> Writer<'_> {
        let profile =
            self.sampler.profile(jvmti).map_err(|error| error.context("cannot find the live objects"));
        Box::new(move || {
            let written = profile.and_then(|(profile, losses)| {
                self.report.write(|out| (self.format)(&profile, out))?;
                losses.iter().for_each(|loss| say(format_args!("{}: {loss}", self.report.path().display())));
                Ok(())
            });
            written.unwrap_or_else(say);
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
