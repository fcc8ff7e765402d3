//! A tool in the catalog: its name, its options, and the function that reads them.

use std::fmt::{self, Display};

use jvmti_agent::{Options, Result};

use crate::tool::Start;

/// Describes a tool, for a help text or a command line.
#[derive(Debug)]
pub struct Entry {
    /// The key that asks for the tool, with its value: `name=FILE`, `name[=FILE]` or `name`.
    pub(crate) head: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) output: Output,
    /// Without those of the schedule.
    pub(crate) own: &'static [Parameter],
    /// Gets the value of the first key. It changes no file, since a later tool's options may be refused.
    pub(crate) read: fn(&str, &Options) -> Result<Start>,
}

/// What a tool writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// A call tree, as `.svg`, `.pb.gz` or `.folded`.
    Profile,
    /// A table, and spans if it is given a file.
    Trace,
    /// JSON lines, as things happen.
    Lines,
    /// A file that `perf` looks for by name.
    Symbols,
    /// Nothing.
    None,
}

/// One of a tool's options. It is displayed as in a usage line.
#[derive(Debug)]
pub struct Parameter {
    key: &'static str,
    value: Option<&'static str>,
    is_required: bool,
    starts_tool: bool,
    help: &'static str,
}

/// What all tools that write something take, and then what those take that can write a file for each period.
pub(crate) const SCHEDULE: &[Parameter] = &[
    Parameter::optional("for", "DURATION", "Stop after this long"),
    Parameter::optional(
        "every",
        "DURATION",
        "Write this often; with %t or %n in its name, a file for each period",
    ),
    Parameter::optional("keep", "N", "Keep only the last N of those files"),
];

impl Entry {
    /// The key that asks for the tool.
    pub fn name(&self) -> &'static str {
        self.head.split(['=', '[']).next().unwrap_or(self.head)
    }

    /// What the tool does, in a sentence or two.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// What it writes.
    pub fn output(&self) -> Output {
        self.output
    }

    /// Its options, other than its name.
    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        let schedule = match self.output {
            Output::Profile | Output::Trace | Output::Lines => SCHEDULE,
            Output::Symbols => &SCHEDULE[..1],
            Output::None => &[],
        };
        self.own.iter().chain(schedule)
    }

    /// The value of the tool's key, if the options ask for the tool.
    pub(crate) fn value_in<'a>(&self, options: &'a Options) -> Option<&'a str> {
        let is_implied = self.own.iter().any(|own| own.starts_tool && options.get(own.key).is_some());
        options.get(self.name()).or(is_implied.then_some(""))
    }

    pub(crate) fn takes(&self, key: &str) -> bool {
        self.parameters().any(|parameter| parameter.key == key)
    }

    /// As the help shows it: `name=FILE[,option=VALUE][,flag]`.
    pub(crate) fn usage(&self) -> String {
        let shown = |own: &Parameter| if own.is_required { format!(",{own}") } else { format!("[,{own}]") };
        self.head.to_owned() + &self.own.iter().map(shown).collect::<String>()
    }
}

impl Parameter {
    pub(crate) const fn flag(key: &'static str, help: &'static str) -> Self {
        Self { key, value: None, is_required: false, starts_tool: false, help }
    }

    pub(crate) const fn optional(key: &'static str, value: &'static str, help: &'static str) -> Self {
        Self { key, value: Some(value), is_required: false, starts_tool: false, help }
    }

    pub(crate) const fn required(key: &'static str, value: &'static str, help: &'static str) -> Self {
        Self { key, value: Some(value), is_required: true, starts_tool: false, help }
    }

    /// With it, the tool's own key can be left out.
    pub(crate) const fn starting_its_tool(self) -> Self {
        Self { starts_tool: true, ..self }
    }

    /// The key, such as `min`.
    pub fn key(&self) -> &'static str {
        self.key
    }

    /// The kind of value, such as `DURATION`. A flag has none.
    pub fn value(&self) -> Option<&'static str> {
        self.value
    }

    /// Whether the tool needs it.
    pub fn is_required(&self) -> bool {
        self.is_required
    }

    /// What it does, in one line without a full stop.
    pub fn help(&self) -> &'static str {
        self.help
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key)?;
        self.value.map_or(Ok(()), |value| write!(f, "={value}"))
    }
}
