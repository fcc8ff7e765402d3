//! The method tracer.

mod chrome;
mod recorder;
mod table;

use std::sync::Arc;

use jvmti_agent::prelude::*;
use jvmti_agent::{Options, Phase};

use self::chrome::TraceFile;
use self::recorder::Recorder;
use self::table::Table;
use crate::output::{self, say};
use crate::tool::{Entry, Start, Started, Tool, Writer};

pub(crate) const TRACE: Entry = Entry {
    usage: "trace=FILE.json,methods=PATTERN[,min=DURATION][,outermost]",
    summary: "Traces the matching methods for Perfetto, and prints their latencies.",
    read,
};

fn read(file: &str, options: &Options) -> Result<Start> {
    let path = output::path("trace", file)?;
    let pattern = options
        .get("methods")
        .filter(|pattern| !pattern.is_empty())
        .ok_or_else(|| Error::msg("`trace` needs `methods=PATTERN`, as in `methods=com.acme.*.handle*`"))?;
    let methods = Methods::matching(pattern).map_err(|error| error.context("option `methods`"))?;
    let methods = if options.flag("outermost") { methods.outermost() } else { methods };
    let min = options.duration("min")?.unwrap_or_default();
    Ok(Box::new(move |jvmti| {
        let table = Table::new(methods.pattern(), min);
        let tool = Arc::new(Results { file: TraceFile::new(path, jvmti.time()?)?, table });
        let recorder = Recorder::new(jvmti, Arc::clone(&tool))?;
        let recording = jvmti.subscribe_methods(methods.clone().min_duration(min), recorder)?;
        // At start-up the application's classes are still to come.
        if jvmti.phase()? == Phase::LIVE {
            say(table::matches(methods.pattern(), &recording.selected_methods()?));
        }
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
