//! `watch`: a line for each call.

use std::sync::Arc;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::journal::{Journal, RATE, Settings};
use super::json::{self, Variables};
use crate::entry::{Entry, Output};
use crate::selection::{self, METHODS, MIN, OUTERMOST};
use crate::tool::{Start, Started};

pub(crate) const WATCH: Entry = Entry {
    head: "watch=FILE",
    summary: "Writes each call of the matching methods as a JSON line, with its arguments and its result.",
    output: Output::Lines,
    own: &[METHODS, MIN, OUTERMOST, RATE],
    read,
};

fn read(file: &str, options: &Options) -> Result<Start> {
    let settings = Settings::read("watch", file, options)?;
    let methods = selection::read("watch", options)?.0.with_arguments();
    Ok(Box::new(move |jvmti| {
        let journal = Journal::new(settings)?;
        let watching = selection::subscribe("watching", jvmti, methods, Calls(Arc::clone(&journal)))?;
        Ok(Started { tool: journal, subscriptions: vec![watching] })
    }))
}

#[derive(Serialize)]
struct Call {
    /// A constructor that its `super(..)` has ended has none.
    arguments: Option<Variables>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exception: Option<Value>,
    duration_ns: u64,
}

#[derive(Debug)]
struct Calls(Arc<Journal>);

#[jvmti_listener]
impl Calls {
    #[jvmti_event]
    fn exited(&self, event: &MethodExited) -> Result<()> {
        let (jvmti, result) = (event.jvmti(), event.return_value());
        self.0.add(jvmti, event.thread(), event.method(), || {
            Ok(Call {
                arguments: Some(Variables::new(jvmti, event.arguments()?)),
                result: (!matches!(result, JValue::Void)).then(|| json::value(jvmti, result)),
                exception: None,
                duration_ns: event.elapsed().as_nanos() as u64,
            })
        })
    }

    #[jvmti_event]
    fn unwound(&self, event: &MethodUnwound) -> Result<()> {
        let jvmti = event.jvmti();
        self.0.add(jvmti, event.thread(), event.method(), || {
            let exception = event.exception().map(|thrown| json::value(jvmti, thrown.into()));
            Ok(Call {
                arguments: event.arguments().ok().map(|all| Variables::new(jvmti, all)),
                result: None,
                exception: Some(exception.unwrap_or_else(|| "unknown".into())),
                duration_ns: event.elapsed().as_nanos() as u64,
            })
        })
    }
}
