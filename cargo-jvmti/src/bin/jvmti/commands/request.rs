//! A tool's subcommand, made from its entry in the catalog, and what the operator has asked of it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use jvmti_tools::{Entry, Output, Parameter};

use super::target::Target;
use super::tools::Tools;

#[derive(Debug)]
pub(super) struct Request {
    pub(super) entry: &'static Entry,
    pub(super) target: Target,
    pub(super) tools: Tools,
    /// The tool's options, each after a comma.
    pub(super) options: String,
    pub(super) duration: Option<Duration>,
    pub(super) output: Option<PathBuf>,
    pub(super) is_periodic: bool,
    pub(super) keep: Option<NonZeroUsize>,
    pub(super) wants_json: bool,
}

pub(super) fn command(entry: &'static Entry) -> Command {
    let command = Target::augment_args(Command::new(entry.name())).args(parameters(entry).map(argument));
    let output = |help| {
        let output = Arg::new("output").short('o').long("output").value_name("FILE");
        output.value_parser(value_parser!(PathBuf)).help(help)
    };
    let json =
        Arg::new("json").long("json").action(ArgAction::SetTrue).help("Print JSON lines on a terminal too");
    let command = match entry.output() {
        Output::Profile => {
            command.arg(output("A .svg, .pb.gz or .folded file here; by default TOOL-PID.svg"))
        }
        Output::Trace => command.arg(output("Also write the spans to this .json file here")),
        Output::Lines => command.arg(output("Write JSON lines to this file here, and print none")).arg(json),
        _ => command,
    };
    Tools::augment_args(command).about(entry.summary().trim_end_matches('.'))
}

fn parameters(entry: &Entry) -> impl Iterator<Item = &'static Parameter> {
    // Lines come through a pipe, which has no periods.
    let is_piped = entry.output() == Output::Lines;
    entry.parameters().filter(move |parameter| !is_piped || !["every", "keep"].contains(&parameter.key()))
}

/// What a tool cannot do without comes after the target, and the rest are options.
fn argument(parameter: &'static Parameter) -> Arg {
    let argument = Arg::new(parameter.key()).help(parameter.help());
    let Some(value) = parameter.value() else {
        return argument.long(parameter.key()).action(ArgAction::SetTrue);
    };
    let argument = argument.value_name(value);
    match parameter.key() {
        _ if parameter.is_required() => argument.required(true),
        "for" => argument.long("for").value_parser(humantime::parse_duration),
        key => argument.long(key),
    }
}

impl Request {
    pub(super) fn read(entry: &'static Entry, matches: &ArgMatches) -> Result<Self> {
        let mut options = String::new();
        // The command ends the session itself, to fetch its results.
        for parameter in parameters(entry).filter(|parameter| parameter.key() != "for") {
            let key = parameter.key();
            match parameter.value() {
                None if matches.get_flag(key) => options += &format!(",{key}"),
                Some(_) if let Some(value) = matches.get_one::<String>(key) => {
                    options += &format!(",{key}={}", quote(value)?);
                }
                _ => {}
            }
        }
        Ok(Self {
            entry,
            target: Target::from_arg_matches(matches)?,
            tools: Tools::from_arg_matches(matches)?,
            options,
            duration: given(matches, "for"),
            output: given(matches, "output"),
            is_periodic: given::<String>(matches, "every").is_some(),
            // The tool refuses one that is no such number.
            keep: given::<String>(matches, "keep").and_then(|keep| keep.trim().parse().ok()),
            wants_json: given(matches, "json") == Some(true),
        })
    }
}

/// The value of an argument that not every tool has.
fn given<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Option<T> {
    matches.try_get_one(name).ok()?.cloned()
}

/// Keeps a value's commas from starting other options. Their syntax has no escapes.
pub(super) fn quote(value: &str) -> Result<String> {
    ensure!(!value.is_empty(), "an option has an empty value");
    let quote = ['"', '\''].into_iter().find(|&quote| !value.contains(quote));
    let quote =
        quote.with_context(|| format!("a tool cannot take `{value}`, which has both kinds of quotes"))?;
    Ok(format!("{quote}{value}{quote}"))
}
