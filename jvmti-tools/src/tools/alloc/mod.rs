//! The allocation profiler.

mod interval;
mod live;
mod runtime;
mod sampler;
mod weight;

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::interval::Lease;
use self::runtime::Shutdown;
use self::sampler::Sampler;
use crate::entry::{Entry, Output, Parameter};
use crate::output::Destination;
use crate::profile::{Detail, Format};
use crate::profile_file::ProfileFile;
use crate::shared_interval;
use crate::tool::{Moment, Start, Started, Tool, Writer};

pub(crate) const ALLOC: Entry = Entry {
    head: "alloc=FILE",
    summary: "Profiles allocations, or live objects, into a .folded, .pb.gz or .svg file.",
    output: Output::Profile,
    own: &[
        Parameter::optional("interval", "BYTES", "Sample about one object in this many bytes, such as 512k"),
        Parameter::flag("live", "Count only the objects that are still reachable"),
        Detail::LINES,
        Detail::THREADS,
    ],
    read,
};

fn read(file: &str, options: &Options) -> Result<Start> {
    let (destination, format) = (Destination::read("alloc", file, options)?, Format::of("alloc", file)?);
    let interval = shared_interval::size(options)?.map_or(Ok(interval::DEFAULT), parse_interval)?;
    let (is_live, detail) = (options.flag("live"), Detail::read(options, format));
    Ok(Box::new(move |jvmti| {
        let file = ProfileFile::new(destination, format, is_live)?;
        if jvmti.version().jdk() < 11 {
            return Err(Error::msg("`alloc` needs JDK 11 or later"));
        }
        jvmti
            .add_capabilities(Capabilities::GENERATE_SAMPLED_OBJECT_ALLOC_EVENTS)
            .context("`alloc` cannot sample")?;
        let lease = Lease::new(jvmti, interval)?;
        let claim = lease.claim();
        let sampler = Arc::new(Sampler::new(jvmti, claim, detail, is_live));
        let shared = Arc::clone(&sampler);
        let subscriptions = vec![
            jvmti.subscribe(move |event: &ThreadStart| claim.thread_started(event))?,
            jvmti.subscribe(move |event: &SampledObjectAlloc| shared.record(event))?,
        ];
        Ok(Started { tool: Arc::new(Alloc { file, sampler, lease }), subscriptions })
    }))
}

#[derive(Debug)]
struct Alloc {
    file: Arc<ProfileFile>,
    sampler: Arc<Sampler>,
    lease: Lease,
}

impl Tool for Alloc {
    fn go_live(self: Arc<Self>, jvmti: &Jvmti) -> Result<Option<Subscription>> {
        let Some(live) = self.sampler.live().cloned() else { return Ok(None) };
        Shutdown::subscribe(jvmti, move |jvmti| live.shut_down(jvmti)).map(Some)
    }

    fn collect(self: Arc<Self>, jvmti: &Jvmti, moment: Moment) -> Result<Writer> {
        // A period resets nothing of `live`, and must not cost it a dump's collection, even with only one file.
        let is_live = self.sampler.live().is_some();
        let writer = self
            .file
            .collect(moment, |due| self.sampler.profile(jvmti, if is_live { moment } else { due }))?;
        if moment == Moment::Stop {
            self.lease.end();
        }
        Ok(writer)
    }
}

/// As in the JVM's own options, `k` is 1,024.
fn parse_interval(text: &str) -> Result<u32> {
    match parse_size::Config::new().with_binary().parse_size(text).map(i32::try_from) {
        Ok(Ok(bytes @ 1..)) => Ok(bytes.unsigned_abs()),
        _ => Err(Error::msg(format!(
            "`interval` cannot be `{}`: expected a size of at least 1 byte and less than 2 GiB, such as 512k",
            text.escape_debug(),
        ))),
    }
}
