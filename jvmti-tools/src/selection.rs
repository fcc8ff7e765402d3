//! The options that select methods, which several tools share.

use std::collections::HashSet;
use std::time::Duration;

use jvmti_agent::prelude::*;
use jvmti_agent::{IntoListener, MethodName, Options, Phase};

use crate::entry::Parameter;
use crate::output::{JCMD_ADVICE, say};

pub(crate) const METHODS: Parameter = Parameter::required(
    "methods",
    "PATTERN",
    "The methods, such as com.acme.*.handle* or java.sql.Statement+.execute*",
);
pub(crate) const MIN: Parameter = Parameter::optional("min", "DURATION", "Leave out shorter calls");
pub(crate) const OUTERMOST: Parameter =
    Parameter::flag("outermost", "Leave out the calls inside a selected call");

/// `methods`, `outermost` and `min` as one selection, and that minimum.
pub(crate) fn read(tool: &str, options: &Options) -> Result<(Methods, Duration)> {
    let Some(pattern) = options.get("methods").filter(|pattern| !pattern.is_empty()) else {
        let advice = if options.as_str() == tool { format!("; {JCMD_ADVICE}") } else { String::new() };
        return Err(Error::msg(format!(
            "`{tool}` needs `methods=PATTERN`, as in `methods=com.acme.*.handle*`{advice}"
        )));
    };
    let methods = Methods::matching(pattern).context("option `methods`")?;
    let methods = if options.flag("outermost") { methods.outermost() } else { methods };
    let min = options.duration("min")?.unwrap_or_default();
    Ok((methods.min_duration(min), min))
}

/// Subscribes, and in a running JVM says how much has matched. `doing` is a word such as "tracing".
pub(crate) fn subscribe<Kind>(
    doing: &str,
    jvmti: &Jvmti,
    methods: Methods,
    listener: impl IntoListener<Kind>,
) -> Result<Subscription> {
    let pattern = methods.pattern().escape_debug().to_string();
    let subscription = jvmti.subscribe_methods(methods, listener)?;
    // At start-up the application's classes are still to come.
    if jvmti.phase()? == Phase::LIVE {
        say(format_args!("{doing} `{pattern}`: {} so far", count(&subscription.selected_methods()?)));
    }
    Ok(subscription)
}

fn count(methods: &[MethodName]) -> String {
    let classes: HashSet<_> = methods.iter().map(MethodName::class).collect();
    match (methods.len(), classes.len()) {
        (0, _) => "no method of a loaded class".to_owned(),
        (1, _) => "1 method".to_owned(),
        (methods, 1) => format!("{methods} methods in 1 class"),
        (methods, classes) => format!("{methods} methods in {classes} classes"),
    }
}
