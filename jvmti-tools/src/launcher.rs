//! The options that belong to no one tool, and starting tools again after a `stop`.

use std::sync::{Mutex, PoisonError};

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::command::Command;
use crate::{Tools, USAGE};

#[derive(Debug)]
pub(crate) struct Launcher(Mutex<State>);

#[derive(Debug)]
struct State {
    is_running: bool,
    /// The tools that a later attach started. They get a `stop` after this listener, so they stay until the next start.
    later: Option<Subscription>,
}

impl Launcher {
    pub(crate) fn new(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        if Command::from_options(options).is_some() {
            return Err(Error::msg("`dump` and `stop` are for a later attach, and no tool is running"));
        }
        let state = State { is_running: names_a_tool(jvmti, options)?, later: None };
        Ok(Self(Mutex::new(state)))
    }
}

#[jvmti_listener]
impl Launcher {
    /// The tools have their own handlers for the commands.
    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) -> Result<()> {
        let (options, jvmti) = (event.options(), event.jvmti());
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match (Command::from_options(options), state.is_running) {
            (Some(_), false) => return Err(Error::msg("no tool is running")),
            (Some(command), true) => state.is_running = command != Command::Stop,
            (None, _) if !names_a_tool(jvmti, options)? => {}
            (None, true) => return Err(Error::msg("tools are running: attach with `stop` first")),
            (None, false) => {
                state.later = Some(jvmti.subscribe(Tools::from_options(jvmti, options)?)?);
                state.is_running = true;
            }
        }
        Ok(())
    }
}

/// Prints the help if it is asked for. Options with neither that nor a tool are an error.
fn names_a_tool(jvmti: &Jvmti, options: &Options) -> Result<bool> {
    let names: Vec<_> = USAGE.iter().filter_map(|(usage, _)| usage.split(['=', '[']).next()).collect();
    let has_tool = names.iter().any(|name| options.get(name).is_some());
    let wants_help = options.flag("help");
    refuse_unknown(options)?;
    if wants_help {
        print_help();
    } else if !has_tool {
        // This starts nothing, and has the better message for an option that lacks its tool.
        Tools::from_options(jvmti, options)?;
        return Err(Error::msg(format!("name a tool ({}), or `help`", names.join(", "))));
    }
    Ok(has_tool)
}

/// Comes before any tool starts, which may empty its file.
fn refuse_unknown(options: &Options) -> Result<()> {
    for option in USAGE.iter().flat_map(|(usage, _)| usage.split(',')) {
        match option.split_once('=') {
            Some((key, _)) => _ = options.get(key.trim_end_matches('[')),
            None => _ = options.flag(option.trim_end_matches(']')),
        }
    }
    options.finish()
}

fn print_help() {
    let tools: String =
        USAGE.iter().map(|(usage, purpose)| format!("  {usage}\n      {purpose}\n")).collect();
    println!(
        "jvmti-tools: options are separated by commas, and tools combine. %p in a path is the process id.\n{tools}  \
         dump\n      In a later attach: writes out what the tools have, and goes on.\n  \
         stop\n      In a later attach: writes out what the tools have, and stops them."
    );
}
