//! Keeps the start-up capabilities within reach of agents that are attached later.
//!
//! HotSpot offers such a capability for good once any agent has taken it at start-up, even if that gave it back.

use std::sync::Arc;

use jvmti_agent::prelude::*;
use jvmti_agent::{Options, Phase};

use crate::entry::{Entry, Output, Parameter};
use crate::tool::{Moment, Start, Started, Tool, Writer};

pub(crate) const RESERVE: Entry = Entry {
    head: "reserve",
    summary: "At start-up: lets an agent that is attached later have breakpoints, locals and exceptions.",
    output: Output::None,
    own: &[Parameter::flag("no_exceptions", "Leave out what makes each exception slow")],
    read,
};

/// With any of these, compiled code takes a slow path for each exception. An early return brings method exits along.
const FOR_EXCEPTIONS: [Capabilities; 4] = [
    Capabilities::FORCE_EARLY_RETURN,
    Capabilities::GENERATE_EXCEPTION_EVENTS,
    Capabilities::GENERATE_FRAME_POP_EVENTS,
    Capabilities::GENERATE_METHOD_EXIT_EVENTS,
];

/// The rest of what an attach lacks, but for the two that concern only the JVM's start.
const OTHERS: [Capabilities; 12] = [
    Capabilities::ACCESS_LOCAL_VARIABLES,
    Capabilities::GENERATE_BREAKPOINT_EVENTS,
    Capabilities::GENERATE_FIELD_ACCESS_EVENTS,
    Capabilities::GENERATE_FIELD_MODIFICATION_EVENTS,
    Capabilities::GENERATE_METHOD_ENTRY_EVENTS,
    Capabilities::GENERATE_SINGLE_STEP_EVENTS,
    Capabilities::GET_CURRENT_CONTENDED_MONITOR,
    Capabilities::GET_OWNED_MONITOR_INFO,
    Capabilities::GET_OWNED_MONITOR_STACK_DEPTH_INFO,
    Capabilities::GET_SOURCE_DEBUG_EXTENSION,
    Capabilities::MAINTAIN_ORIGINAL_METHOD_ORDER,
    Capabilities::POP_FRAME,
];

fn read(value: &str, options: &Options) -> Result<Start> {
    if !value.is_empty() {
        return Err(Error::msg(format!("`reserve` takes no value, and has `{}`", value.escape_debug())));
    }
    let costly: &[_] = if options.flag("no_exceptions") { &[] } else { &FOR_EXCEPTIONS };
    Ok(Box::new(move |jvmti| {
        if jvmti.phase()? == Phase::LIVE {
            return Err(Error::msg("`reserve` works only at start-up: give it with -agentpath"));
        }
        // One that a debugger holds is not on offer, and needs no reserving.
        let offered = jvmti.potential_capabilities()?;
        let wanted = OTHERS.iter().chain(costly).copied().filter(|&one| offered.contains(one));
        let wanted = wanted.fold(Capabilities::NONE, Capabilities::union);
        jvmti.add_capabilities(wanted)?;
        jvmti.relinquish_capabilities(wanted)?;
        Ok(Started { tool: Arc::new(Reserved), subscriptions: Vec::new() })
    }))
}

#[derive(Debug)]
struct Reserved;

impl Tool for Reserved {
    fn collect(self: Arc<Self>, _: &Jvmti, _: Moment) -> Result<Writer> {
        Ok(Box::new(|| Ok(())))
    }
}
