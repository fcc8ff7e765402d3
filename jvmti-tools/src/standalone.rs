//! The options that belong to no one tool, and starting tools again after a `stop`.

use std::sync::{Mutex, PoisonError};

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::Plan;
use crate::tool::Command;

const HELP: &str = "\
jvmti-tools: options are separated by commas, and tools combine. %p in a path is the process id.
  alloc=FILE[,interval=BYTES][,live]
      Profiles allocations, or live objects, into a .folded, .pb.gz or .svg file.
  trace=FILE.json,methods=PATTERN[,min=DURATION]
      Traces the matching methods for Perfetto, and prints their latencies.
  perfmap[=FILE][,inline]
      Names compiled code for Linux perf, in /tmp/perf-%p.map. `inline` names inlined methods too.
  jitdump[=DIR]
      Writes compiled code with times and source lines to jit-%p.dump, for `perf inject --jit`.
  dump
      In a later attach: writes out what the tools have, and goes on.
  stop
      In a later attach: writes out what the tools have, and stops them.";

#[derive(Debug)]
pub(crate) struct Launcher(Mutex<State>);

#[derive(Debug)]
struct State {
    is_running: bool,
    /// The tools that a later attach started. They get a `stop` after this listener, so they stay until the next start.
    later: Option<Subscription>,
}

impl Launcher {
    /// Also gives the tools to start now.
    pub(crate) fn new(options: &Options) -> Result<(Self, Plan)> {
        if Command::from_options(options).is_some() {
            return Err(Error::msg("`dump` and `stop` are for a later attach, and no tool is running"));
        }
        let plan = read(options)?;
        Ok((Self(Mutex::new(State { is_running: !plan.is_empty(), later: None })), plan))
    }
}

#[jvmti_listener]
impl Launcher {
    /// The tools have their own handlers for the commands.
    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) -> Result<()> {
        let (options, jvmti) = (event.options(), event.jvmti());
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(command) = Command::from_options(options) {
            options.finish()?;
            if !state.is_running {
                return Err(Error::msg("no tool is running"));
            }
            state.is_running = command != Command::Stop;
            return Ok(());
        }
        let plan = read(options)?;
        if plan.is_empty() {
            return Ok(());
        }
        if state.is_running {
            return Err(Error::msg("tools are running: attach with `stop` first"));
        }
        state.later = Some(jvmti.subscribe(plan.start(jvmti)?)?);
        state.is_running = true;
        Ok(())
    }
}

/// Prints the help if it is asked for. Options with neither that nor a tool are an error.
fn read(options: &Options) -> Result<Plan> {
    let wants_help = options.flag("help");
    let plan = Plan::read(options)?;
    options.finish()?;
    if wants_help {
        println!("{HELP}");
    } else if plan.is_empty() {
        return Err(Error::msg("name a tool (alloc, trace, perfmap, jitdump), or `help`"));
    }
    Ok(plan)
}
