//! The method tracer.

mod chrome;
mod recorder;
mod table;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::chrome::TraceFile;
use self::recorder::Recorder;
use self::table::Table;
use crate::output::{self, say};
use crate::tool::{Command, tool_option};

/// Writes the calls of chosen methods as a Chrome trace, and prints their latencies at the end.
///
/// Its options are `trace=FILE.json,methods=PATTERN[,min=DURATION]`. A later attach can say `dump` or `stop`.
#[derive(Debug)]
pub struct Tracer(Mutex<Option<Running>>);

#[derive(Debug)]
struct Running {
    results: Arc<Results>,
    recorder: Subscription,
}

/// What the recorder fills.
#[derive(Debug)]
struct Results {
    file: TraceFile,
    table: Table,
}

impl Tracer {
    /// Starts tracing, if `options` has `trace`.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
        Settings::read(options)?.map(|settings| settings.start(jvmti)).transpose()
    }

    /// Never held over a call into the JVM.
    fn lock(&self) -> MutexGuard<'_, Option<Running>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn dump(&self) {
        if let Some(Running { results, .. }) = &*self.lock() {
            results.file.flush();
            say(results.table.render());
        }
    }

    /// Ends the file and prints the table, once. The lock makes an exit wait for a `stop` that is under way.
    fn finish(&self) -> Option<Subscription> {
        let mut running = self.lock();
        let Running { results, recorder } = running.take()?;
        results.file.close();
        say(results.table.render());
        Some(recorder)
    }
}

#[jvmti_listener]
impl Tracer {
    #[jvmti_event]
    fn live(&self, _: &VmLive) -> Result<()> {
        self.lock().as_ref().map_or(Ok(()), |running| running.results.file.begin())
    }

    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) {
        match Command::from_options(event.options()) {
            Some(Command::Dump) => self.dump(),
            Some(Command::Stop) => drop(self.finish()),
            None => {}
        }
    }

    #[jvmti_event]
    fn exiting(&self, _: &VmDeath) {
        // Restoring the methods' code would only delay the exit.
        if let Some(recorder) = self.finish() {
            recorder.keep();
        }
    }
}

pub(crate) struct Settings {
    path: PathBuf,
    methods: Methods,
    min: Duration,
}

impl Settings {
    pub(crate) fn read(options: &Options) -> Result<Option<Self>> {
        let Some(path) = tool_option(options, "trace=FILE.json", &["methods", "min"])? else {
            return Ok(None);
        };
        let path = output::path("trace", path)?;
        let pattern = options.get("methods").filter(|pattern| !pattern.is_empty()).ok_or_else(|| {
            Error::msg("`trace` needs `methods=PATTERN`, as in `methods=com.acme.*.handle*`")
        })?;
        let methods = Methods::matching(pattern).map_err(|error| error.context("option `methods`"))?;
        let min = options.duration("min")?.unwrap_or_default();
        Ok(Some(Self { path, methods, min }))
    }

    pub(crate) fn start(self, jvmti: &Jvmti) -> Result<Tracer> {
        let table = Table::new(self.methods.pattern(), self.min);
        let results = Arc::new(Results { file: TraceFile::new(self.path, jvmti.time()?)?, table });
        let recorder = Recorder::new(jvmti, Arc::clone(&results))?;
        let recorder = jvmti.subscribe_methods(self.methods.min_duration(self.min), recorder)?;
        Ok(Tracer(Mutex::new(Some(Running { results, recorder }))))
    }
}
