//! The method tracer.

mod call;
mod chrome;
mod latencies;
#[cfg_attr(not(feature = "otlp"), path = "otlp/absent.rs")]
mod otlp;
mod recorder;
mod table;

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::chrome::TraceFile;
use self::otlp::Otlp;
use self::recorder::Recorder;
use self::table::Table;
use crate::entry::{Entry, Output, Parameter};
use crate::output::{Destination, say};
use crate::selection::{self, METHODS, MIN, OUTERMOST};
use crate::tool::{Moment, Start, Started, Tool, Writer};

pub(crate) const TRACE: Entry = Entry {
    head: "trace[=FILE.json]",
    summary: "Traces the matching methods for Perfetto or OpenTelemetry, and prints their latencies.",
    output: Output::Trace,
    own: &[METHODS, MIN, OUTERMOST, OTLP],
    read,
};

const OTLP: Parameter =
    Parameter::optional("otlp", "URL", "Send the spans to this OpenTelemetry collector, over HTTP")
        .starting_its_tool();

fn read(file: &str, options: &Options) -> Result<Start> {
    let destination = (!file.is_empty()).then(|| Destination::read("trace", file, options)).transpose()?;
    let (methods, min) = selection::read("trace", options)?;
    let otlp = options.get("otlp").map(Otlp::new).transpose()?;
    Ok(Box::new(move |jvmti| {
        let table = Table::new(methods.pattern(), min);
        let tool = Arc::new(Results { file: TraceFile::new(destination, jvmti.time()?)?, table, otlp });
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
    otlp: Option<Otlp>,
}

impl Tool for Results {
    fn begin(&self) {
        self.file.begin();
        self.otlp.iter().try_for_each(Otlp::begin).unwrap_or_else(say);
    }

    fn collect(self: Arc<Self>, _: &Jvmti, moment: Moment) -> Result<Writer> {
        // A period has a table only where there is nothing else, and a stop that is repeated has no second one.
        let mut shows_table = moment != Moment::Period || !(self.file.exists() || self.otlp.is_some());
        Ok(Box::new(move || {
            let written = self.file.settle(moment);
            if std::mem::take(&mut shows_table) {
                let missing = self.otlp.as_ref().and_then(|otlp| otlp.settle(moment));
                say(self.table.render() + &missing.map(|line| format!("\n{line}")).unwrap_or_default());
            }
            written
        }))
    }
}
