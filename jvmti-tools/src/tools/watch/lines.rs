//! `log`: a line each time that one of Java's is reached.

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;
use serde::Serialize;

use super::journal::{Journal, RATE, Settings};
use super::json::Variables;
use crate::entry::{Entry, Output, Parameter};
use crate::selection;
use crate::tool::{Start, Started};

pub(crate) const LOG: Entry = Entry {
    head: "log=FILE",
    summary: "Writes the local variables as a JSON line each time that the line is reached.",
    output: Output::Lines,
    own: &[Parameter::required("line", "FILE.java:LINE", "The line, such as Shop.java:9"), RATE],
    read,
};

#[derive(Serialize)]
struct Reached<'a> {
    file: Option<&'a str>,
    line: u32,
    locals: Variables,
}

fn read(file: &str, options: &Options) -> Result<Start> {
    let settings = Settings::read("log", file, options)?;
    let line = options.get("line").filter(|line| !line.is_empty());
    let line = line.context("`log` needs `line=FILE.java:LINE`, as in `line=Shop.java:9`")?;
    let line = Methods::at_line(line).context("option `line`")?.with_locals();
    Ok(Box::new(move |jvmti| {
        let tool = Journal::new(settings)?;
        let journal = Arc::clone(&tool);
        let logging = selection::subscribe("logging", jvmti, line, move |event: &LineReached| {
            journal.add(event.jvmti(), event.thread(), event.method(), || {
                let locals = Variables::new(event.jvmti(), event.locals()?);
                Ok(Reached { file: event.source_file(), line: event.line(), locals })
            })
        })?;
        Ok(Started { tool, subscriptions: vec![logging] })
    }))
}
