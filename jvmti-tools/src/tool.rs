//! What options can ask of any tool: to start, and in a later attach, to dump or stop.

use jvmti_agent::{Error, Options, Result};

/// The value of the option that starts a tool, given by its `usage`. Without it, the tool's `others` are an error.
pub(crate) fn tool_option<'a>(options: &'a Options, usage: &str, others: &[&str]) -> Result<Option<&'a str>> {
    let value = options.get(usage.split_once('=').map_or(usage, |(key, _)| key));
    // Each key is asked for, so that the error for an unknown one lists them all.
    let given: Vec<_> = others.iter().filter(|key| options.get(key).is_some()).collect();
    match (value, given.first()) {
        (None, Some(key)) => Err(Error::msg(format!("`{key}` needs `{usage}`"))),
        _ => Ok(value),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    /// Write out what there is, and go on.
    Dump,
    /// Write out what there is, and cost nothing from now on.
    Stop,
}

impl Command {
    pub(crate) fn from_options(options: &Options) -> Option<Self> {
        match (options.flag("dump"), options.flag("stop")) {
            (_, true) => Some(Self::Stop),
            (true, false) => Some(Self::Dump),
            (false, false) => None,
        }
    }
}
