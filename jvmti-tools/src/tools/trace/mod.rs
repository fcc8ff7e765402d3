//! The method tracer.

mod chrome;
mod latencies;
mod recorder;
mod table;

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::chrome::TraceFile;
use self::recorder::Recorder;
use self::table::Table;
use crate::entry::{Entry, Output};
use crate::output::{Destination, say};
use crate::selection::{self, METHODS, MIN, OUTERMOST};
use crate::tool::{Moment, Start, Started, Tool, Writer};

pub(crate) const TRACE: Entry = Entry {
    head: "trace[=FILE.json]",
    summary: "Traces the matching methods for Perfetto, and prints their latencies.",
    output: Output::Trace,
    own: &[METHODS, MIN, OUTERMOST],
    read,
};

fn read(file: &str, options: &Options) -> Result<Start> {
    let destination = (!file.is_empty()).then(|| Destination::read("trace", file, options)).transpose()?;
    let (methods, min) = selection::read("trace", options)?;
    Ok(Box::new(move |jvmti| {
        let table = Table::new(methods.pattern(), min);
        let tool = Arc::new(Results { file: TraceFile::new(destination, jvmti.time()?)?, table });
        let recorder = Recorder::new(jvmti, Arc::clone(&tool))?;
        let recording = selection::subscribe("tracing", jvmti, methods, recorder)?;
        Ok(Started { tool, subscriptions: vec![recording] })
    }))
}

/// What the recorder fills.
#[derive(Debug)]
struct Results {
    file: TraceFile,
    table: Table,
}

impl Tool for Results {
    fn begin(&self) {
        self.file.begin();
    }

    fn collect(self: Arc<Self>, _: &Jvmti, moment: Moment) -> Result<Writer> {
        // A period has a table only where there is nothing else, and a stop that is repeated has no second one.
        let mut shows_table = moment != Moment::Period || !self.file.exists();
        Ok(Box::new(move || {
            let written = self.file.settle(moment);
            if std::mem::take(&mut shows_table) {
                say(self.table.render());
            }
            written
        }))
    }
}
