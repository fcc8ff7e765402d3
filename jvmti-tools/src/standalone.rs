//! The ready-made agent.

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::catalog::{self, CATALOG};
use crate::entry::{Entry, Output, Parameter, SCHEDULE};
use crate::running::{Running, command, write_all};
use crate::slot::Request;
use crate::tool::Moment;
use crate::{output, schedule};

const HELP_HEADING: &str =
    "jvmti-tools: options are separated by commas, and tools combine. %p in a path is the process id.";
const HELP_COMMANDS: &str = "  dump
      In a later attach: writes out what the tools have, and goes on.
  stop
      In a later attach: writes out what the tools have, and stops them. With `discard`, also if that fails.
  session=NAME[,lease=DURATION][,exit_log=FILE]
      Runs beside other tools. `dump`, `stop` and `renew` with that name concern these tools alone.
      What they say if the JVM exits is also added to the exit log.";

/// The agent in `libjvmti_tools.so`: all tools, the option `help`, sessions, and starting tools in a later attach.
///
/// ```
/// jvmti_agent::export_agent!(jvmti_tools::Standalone);
/// # fn main() {}
/// ```
#[derive(Debug, Listener)]
pub struct Standalone {
    running: Running,
}

impl Agent for Standalone {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let (options, running) = (vm.options(), Running::default());
        if command(options).is_some() || options.flag("renew") {
            return Err(Error::msg("`dump` and `stop` are for a later attach, and no tool is running"));
        }
        running.start(vm.jvmti(), read(options)?, session(options))?;
        Ok(Self { running })
    }
}

#[jvmti_listener(with_fields)]
impl Standalone {
    #[jvmti_event]
    fn attached_again(&self, event: &Reattach) -> Result<()> {
        let options = event.options();
        let (moment, renews, session) = (command(options), options.flag("renew"), session(options));
        if moment.is_none() && !renews {
            return self.start(event.jvmti(), read(options)?, session);
        }
        let discards = moment == Some(Moment::Stop) && options.flag("discard");
        options.finish()?;
        event.repeat_missed_replies();
        let mut slots = self.running.slots();
        slots.retain(|slot| session.is_none() || slot.session.as_deref() == session);
        if slots.is_empty() {
            return Err(Error::msg("no tool is running"));
        }
        slots.iter().for_each(|slot| slot.renew());
        if discards {
            slots.iter().for_each(|slot| slot.stop_anyway());
            return Ok(());
        }
        moment.map_or(Ok(()), |moment| write_all(&slots, moment))
    }

    fn start(&self, jvmti: &Jvmti, tools: Vec<Request>, session: Option<&str>) -> Result<()> {
        // What writes nothing needs no stop.
        for slot in self.running.slots().iter().filter(|slot| slot.entry.output != Output::None) {
            if !tools.is_empty() && slot.session.as_deref() == session {
                return Err(Error::msg("tools are running: attach with `stop` first"));
            }
            if slot.entry.name() == "alloc" && tools.iter().any(|tool| tool.entry.name() == "alloc") {
                return Err(Error::msg("`alloc` is running already, and the JVM has one sampler for it"));
            }
        }
        Running::begin(&self.running.start(jvmti, tools, session)?)
    }
}

fn session(options: &Options) -> Option<&str> {
    options.get("session")
}

/// Prints the help if it is asked for. Options with neither that nor a tool are an error.
fn read(options: &Options) -> Result<Vec<Request>> {
    let (wants_help, lease, _) =
        (options.flag("help"), schedule::duration(options, "lease")?, session(options));
    let exit_log = options.get("exit_log").map(|text| output::path("exit_log", text)).transpose()?;
    let mut tools = catalog::select(CATALOG, options)?;
    refuse_strays(options)?;
    options.finish()?;
    tools.iter_mut().for_each(|tool| (tool.schedule.lease, tool.exit_log) = (lease, exit_log.clone()));
    if wants_help {
        let entries = CATALOG.iter().map(|entry| (entry.usage(), entry.summary));
        let schedule = SCHEDULE.iter().map(|shared| (shared.to_string(), shared.help()));
        let lines: String =
            entries.chain(schedule).map(|(usage, help)| format!("  {usage}\n      {help}\n")).collect();
        let help = format!("{HELP_HEADING}\n{lines}{HELP_COMMANDS}");
        jvmti_agent::reply(&help);
        println!("{help}");
    } else if CATALOG.iter().all(|entry| entry.value_in(options).is_none()) {
        let names: Vec<_> = CATALOG.iter().map(Entry::name).collect();
        return Err(Error::msg(format!("name a tool ({}), or `help`", names.join(", "))));
    }
    Ok(tools)
}

/// Refuses an option without its tool. Each key is asked for, so that the error for an unknown one lists them all.
fn refuse_strays(options: &Options) -> Result<()> {
    for key in CATALOG.iter().flat_map(Entry::parameters).map(Parameter::key) {
        let takers = || CATALOG.iter().filter(|taker| taker.takes(key));
        if options.get(key).is_some() && takers().all(|taker| taker.value_in(options).is_none()) {
            let heads =
                Vec::from_iter(takers().map(|taker| taker.head.split('[').next().unwrap_or_default()));
            return Err(Error::msg(format!("`{key}` needs `{}`", heads.join("` or `"))));
        }
    }
    Ok(())
}
