//! The method tracer.

mod chrome;
mod recorder;
mod table;

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::chrome::TraceFile;
use self::recorder::Recorder;
use self::table::Table;
use crate::entry::{Entry, Output};
use crate::output::{self, say};
use crate::selection::{self, METHODS, MIN, OUTERMOST};
use crate::tool::{Start, Started, Tool, Writer};

pub(crate) const TRACE: Entry = Entry {
    head: "trace=FILE.json",
    summary: "Traces the matching methods for Perfetto, and prints their latencies.",
    output: Output::Trace,
    own: &[METHODS, MIN, OUTERMOST],
    read,
};

fn read(file: &str, options: &Options) -> Result<Start> {
    let path = output::path("trace", file)?;
    let (methods, min) = selection::read("trace", options)?;
    Ok(Box::new(move |jvmti| {
        let table = Table::new(methods.pattern(), min);
        let tool = Arc::new(Results { file: TraceFile::new(path, jvmti.time()?)?, table });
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
    fn go_live(self: Arc<Self>, _: &Jvmti) -> Result<Option<Subscription>> {
        self.file.begin().map(|()| None)
    }

    fn dump(&self, _: &Jvmti) -> Writer<'_> {
        Box::new(|| {
            self.file.flush();
            say(self.table.render());
        })
    }

    fn stop(&self, _: &Jvmti) -> Writer<'_> {
        Box::new(|| {
            self.file.close();
            say(self.table.render());
        })
    }
}
