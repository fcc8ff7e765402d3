//! The list of tools, from which the options, the help and the errors follow.

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::running::Running;
use crate::tool::{Entry, Start};
use crate::tools;

/// Makes `CATALOG`, and for each tool a listener that an agent can embed.
macro_rules! catalog {
    ($($(#[$doc:meta])* $listener:ident = $entry:path;)*) => {
        pub(crate) const CATALOG: &[Entry] = &[$($entry),*];
        $(
            $(#[$doc])*
            #[derive(Debug, Listener)]
            pub struct $listener(Running);

            impl $listener {
                /// Starts the tool, if `options` names it. A later attach can say `dump` or `stop`.
                pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
                    Ok(Running::start(jvmti, $entry.select(options)?)?.map(Self))
                }
            }
        )*
    };
}

// Tools are listed, started, dumped and stopped in this order.
catalog! {
    /// Estimates the bytes that each stack allocates of each type, from JDK 11 on: `alloc=FILE[,interval=BYTES][,live]`.
    AllocationProfiler = tools::alloc::ALLOC;
    /// Writes calls as a Chrome trace, and prints their latencies: `trace=FILE.json,methods=PATTERN[,min=DURATION][,outermost]`.
    Tracer = tools::trace::TRACE;
    /// Writes the map from which Linux `perf` names the JVM's machine code: `perfmap[=FILE][,inline]`.
    PerfMap = tools::perf::PERFMAP;
    /// Writes the `jit-PID.dump` that `perf inject --jit` reads, on Linux: `jitdump[=DIR]`.
    JitDump = tools::perf::JITDUMP;
}

/// The tools that the options ask for. The others cost nothing.
#[derive(Debug, Listener)]
pub struct Tools(Option<Running>);

impl Tools {
    /// Starts each tool that `options` names.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        Self::start(jvmti, select(options)?)
    }

    pub(crate) fn start(jvmti: &Jvmti, tools: Vec<Start>) -> Result<Self> {
        Running::start(jvmti, tools).map(Self)
    }
}

/// Reads the options of every tool before any starts, so that a mistake in them changes nothing.
pub(crate) fn select(options: &Options) -> Result<Vec<Start>> {
    CATALOG.iter().filter_map(|entry| entry.select(options).transpose()).collect()
}
