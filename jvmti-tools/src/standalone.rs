//! The ready-made agent.

use std::sync::Mutex;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::catalog::{self, CATALOG, Tools};
use crate::entry::Entry;
use crate::lock::lock;
use crate::running::Command;
use crate::tool::Start;

const HELP_HEADING: &str =
    "jvmti-tools: options are separated by commas, and tools combine. %p in a path is the process id.";
const HELP_COMMANDS: &str = "  dump
      In a later attach: writes out what the tools have, and goes on.
  stop
      In a later attach: writes out what the tools have, and stops them.";

/// The agent in `libjvmti_tools.so`: [`Tools`], the option `help`, and starting tools again after a `stop`.
///
/// ```
/// jvmti_agent::export_agent!(jvmti_tools::Standalone);
/// # fn main() {}
/// ```
#[derive(Debug, Listener)]
pub struct Standalone {
    /// First, so that no tool acts on an attach that it refuses.
    launcher: Launcher,
    tools: Tools,
}

impl Agent for Standalone {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        if Command::from_options(vm.options()).is_some() {
            return Err(Error::msg("`dump` and `stop` are for a later attach, and no tool is running"));
        }
        let tools = read(vm.options())?;
        let launcher = Launcher(Mutex::new(State { is_running: !tools.is_empty(), later: None }));
        Ok(Self { launcher, tools: Tools::start(vm.jvmti(), tools)? })
    }
}

/// Refuses an attach that does not fit, and starts tools again after a `stop`.
#[derive(Debug)]
struct Launcher(Mutex<State>);

#[derive(Debug)]
struct State {
    is_running: bool,
    /// The tools that a later attach started. They get a `stop` after this listener, so they stay until the next start.
    later: Option<Subscription>,
}

#[jvmti_listener]
impl Launcher {
    /// The tools have their own handlers for the commands.
    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) -> Result<()> {
        let (options, jvmti) = (event.options(), event.jvmti());
        let mut state = lock(&self.0);
        if let Some(command) = Command::from_options(options) {
            options.finish()?;
            if !state.is_running {
                return Err(Error::msg("no tool is running"));
            }
            state.is_running = command != Command::Stop;
            return Ok(());
        }
        let tools = read(options)?;
        if tools.is_empty() {
            return Ok(());
        }
        if state.is_running {
            return Err(Error::msg("tools are running: attach with `stop` first"));
        }
        state.later = Some(jvmti.subscribe(Tools::start(jvmti, tools)?)?);
        state.is_running = true;
        Ok(())
    }
}

/// Prints the help if it is asked for. Options with neither that nor a tool are an error.
fn read(options: &Options) -> Result<Vec<Start>> {
    let wants_help = options.flag("help");
    let tools = catalog::select(CATALOG, options)?;
    options.finish()?;
    if wants_help {
        let entries: String =
            CATALOG.iter().map(|entry| format!("  {}\n      {}\n", entry.usage(), entry.summary)).collect();
        println!("{HELP_HEADING}\n{entries}{HELP_COMMANDS}");
    } else if tools.is_empty() {
        let names: Vec<_> = CATALOG.iter().map(Entry::name).collect();
        return Err(Error::msg(format!("name a tool ({}), or `help`", names.join(", "))));
    }
    Ok(tools)
}
