//! A profile that is being recorded, by a tool or by another's agent.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jvmti_agent::prelude::*;
use jvmti_agent::{Frame, Options};

use crate::lock::lock;
use crate::output::{self, Destination};
use crate::profile::{Detail, Format, Legend, NANOSECONDS, Symbolizer, Table, Weight};
use crate::profile_file::ProfileFile;
use crate::tool::{Moment, Writer};

/// Adds up stacks in bounded memory, and writes them as a flame graph, for pprof, or as folded stacks.
///
/// Any thread may add to it. Frames are named as they are added, so their classes are free to be unloaded.
///
/// # Formats
///
/// The file's ending selects the format, in either case. A flame graph merges frames below 0.05% into `[other]`, and
/// shows time in a unit that suits its total. pprof has a start time and a duration, and the tools' option `threads`
/// also gives it the label `thread`. In `.svg` and `.folded`, white space, control characters, `;` and `\` in a name
/// are written as `\uXXXX`, but a flame graph keeps the spaces in a thread's name.
///
/// # Names
///
/// Classes that the JDK generates lose their addresses and serial numbers, so that a stack has the same name in each
/// run. All the lambdas of a class thus share one name, and the frame above tells them apart.
///
/// | The JVM's name | In a profile |
/// |---|---|
/// | `Jobs$$Lambda$14/0x00007f3c5c000a08` | `Jobs$$Lambda` |
/// | `Rule/0x00007f3c5c000400`, any other hidden class | `Rule` |
/// | `jdk.proxy2.$Proxy31` | `jdk.proxy.$Proxy` |
/// | `jdk.internal.reflect.GeneratedMethodAccessor7` | `jdk.internal.reflect.GeneratedMethodAccessor` |
#[derive(Debug)]
pub struct Profile {
    jvmti: Jvmti,
    symbolizer: Symbolizer,
    /// Never held over I/O or a call into the JVM.
    table: Mutex<Table>,
    file: Arc<ProfileFile>,
    /// Held from a copy of the table to its file, so that an older one never replaces a newer.
    writing: Mutex<()>,
    legend: Legend,
    /// The mean amount between two samples, or 0.
    period: u64,
}

/// What the options say of a profile. Reading them changes no file.
pub(crate) struct Settings {
    destination: Destination,
    format: Format,
    detail: Detail,
}

impl Settings {
    pub(crate) fn read(tool: &str, file: &str, options: &Options) -> Result<Self> {
        let (destination, format) = (Destination::read(tool, file, options)?, Format::of(tool, file)?);
        Ok(Self { destination, format, detail: Detail::read(options, format) })
    }

    /// A profile of nanoseconds. `names` are its title, and pprof's for its count and its amount.
    pub(crate) fn open(self, jvmti: &Jvmti, names: [&'static str; 3], period: Duration) -> Result<Profile> {
        let [title, count, amount] = names;
        let legend = Legend { title, count, amount, period: amount, unit: NANOSECONDS };
        Profile::open(jvmti, self, legend, period.as_nanos() as u64)
    }
}

impl Profile {
    /// An empty profile for `file`, which ends in `.svg`, `.pb.gz` or `.folded`, and may have `%p` for the process id.
    /// It is an error if that could not be written.
    ///
    /// `name` and `unit` say what the weights are, such as `cpu` in `nanoseconds` or `reads` in `bytes`.
    pub fn new(jvmti: &Jvmti, file: &str, name: &'static str, unit: &'static str) -> Result<Self> {
        let (format, destination) = (Format::of(name, file)?, Destination::single(output::path(name, file)?));
        let legend = Legend { title: name, count: "samples", amount: name, period: name, unit };
        Self::open(jvmti, Settings { destination, format, detail: Detail::least(format) }, legend, 0)
    }

    /// Adds `weight` to a stack, which has its innermost frame first. An empty one shows as `[no frames]`.
    pub fn add(&self, frames: &[Frame], weight: u64) {
        let stack = self.symbolizer.frames(&self.jvmti, frames);
        lock(&self.table).add(&stack, Weight { count: 1.0, amount: weight as f64 });
    }

    /// As [`add`](Self::add), but a sample without frames shows as `[failed: why]`, or under its thread's name.
    pub fn add_sample(&self, event: &StackSampled) {
        let (stack, amount) = (self.symbolizer.sampled(event), event.weight() as f64);
        // One event may stand for many intervals.
        let count = if self.period == 0 { 1.0 } else { amount / self.period as f64 };
        lock(&self.table).add(&stack, Weight { count, amount });
    }

    /// Replaces the file, whole or not at all, with all that was added so far. It does not call the JVM.
    pub fn write(&self) -> Result<()> {
        let _turn = lock(&self.writing);
        self.collect(Moment::Dump)?()
    }

    fn open(jvmti: &Jvmti, settings: Settings, legend: Legend, period: u64) -> Result<Self> {
        Ok(Self {
            jvmti: jvmti.clone(),
            symbolizer: Symbolizer::new(settings.detail),
            table: Mutex::new(Table::new()),
            file: ProfileFile::new(settings.destination, settings.format, false)?,
            writing: Mutex::default(),
            legend,
            period,
        })
    }

    /// Adds a stack of `thread` that ends in `class`.
    pub(crate) fn add_to_class(&self, thread: &JThread<'_>, frames: &[Frame], class: &str, weight: Weight) {
        let stack = self.symbolizer.stack_to(&self.jvmti, thread, frames, Some(class));
        lock(&self.table).add(&stack, weight);
    }

    pub(crate) fn collect(&self, moment: Moment) -> Result<Writer> {
        self.file.collect(moment, |due| {
            let ended = (due == Moment::Period).then(|| mem::replace(&mut *lock(&self.table), Table::new()));
            let copy = |table: &Table| table.profile(self.legend, self.period);
            Ok(ended.map_or_else(|| copy(&lock(&self.table)), |ended| copy(&ended)))
        })
    }
}
