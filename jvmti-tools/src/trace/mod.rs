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
use crate::command::Command;
use crate::output::{self, say};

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
        let Some(Settings { path, methods, min }) = Settings::read(options)? else { return Ok(None) };
        let table = Table::new(methods.pattern(), min);
        let results = Arc::new(Results { file: TraceFile::create(path, jvmti.time()?)?, table });
        let recorder = Recorder::new(jvmti, Arc::clone(&results))?;
        let recorder = jvmti.subscribe_methods(methods.min_duration(min), recorder)?;
        Ok(Some(Self(Mutex::new(Some(Running { results, recorder })))))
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

struct Settings {
    path: PathBuf,
    methods: Methods,
    min: Duration,
}

impl Settings {
    fn read(options: &Options) -> Result<Option<Self>> {
        let (pattern, min) = (options.get("methods"), options.get("min"));
        let Some(path) = options.get("trace") else {
            return match pattern.map(|_| "methods").or(min.map(|_| "min")) {
                Some(key) => {
                    Err(Error::msg(format!("`{key}` is an option of `trace=FILE.json`, which is missing")))
                }
                None => Ok(None),
            };
        };
        let path = output::path("trace", path)?;
        let pattern = pattern.filter(|pattern| !pattern.is_empty()).ok_or_else(|| {
            Error::msg("`trace` needs `methods=PATTERN`, as in `methods=com.acme.*.handle*`")
        })?;
        let methods = Methods::matching(pattern).map_err(|error| error.context("option `methods`"))?;
        let min = options.duration("min")?.unwrap_or_default();
        Ok(Some(Self { path, methods, min }))
    }
}
