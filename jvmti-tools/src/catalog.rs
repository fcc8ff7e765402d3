//! The list of tools, from which the options, the help and the errors follow.

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::entry::{Entry, Parameter};
use crate::running::Running;
use crate::tool::Start;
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
                    Ok(Running::start(jvmti, select(&[$entry], options)?)?.map(Self))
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
    /// Writes calls with their values as JSON lines: `watch=FILE,methods=PATTERN[,min=DURATION][,outermost][,rate=LINES]`.
    Watcher = tools::watch::WATCH;
    /// Writes the locals at a line as JSON lines: `log=FILE,line=FILE.java:LINE[,rate=LINES]`.
    LineLogger = tools::watch::LOG;
    /// Writes the map from which Linux `perf` names the JVM's machine code: `perfmap[=FILE][,inline]`.
    PerfMap = tools::perf::PERFMAP;
    /// Writes the `jit-PID.dump` that `perf inject --jit` reads, on Linux: `jitdump[=DIR]`.
    JitDump = tools::perf::JITDUMP;
}

/// Every tool, in the order in which they start.
pub fn catalog() -> &'static [Entry] {
    CATALOG
}

/// The tools that the options ask for. The others cost nothing.
#[derive(Debug, Listener)]
pub struct Tools(Option<Running>);

impl Tools {
    /// Starts each tool that `options` names.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        Self::start(jvmti, select(CATALOG, options)?)
    }

    pub(crate) fn start(jvmti: &Jvmti, tools: Vec<Start>) -> Result<Self> {
        Running::start(jvmti, tools).map(Self)
    }
}

/// Reads the options of every tool before any starts, so that a mistake in them changes nothing.
pub(crate) fn select(entries: &[Entry], options: &Options) -> Result<Vec<Start>> {
    let mut starts = Vec::new();
    for entry in entries {
        let value = options.get(entry.name());
        // Each key is asked for, so that the error for an unknown one lists them all.
        for key in entry.own.iter().map(Parameter::key) {
            let takers =
                Vec::from_iter(CATALOG.iter().filter(|taker| taker.own.iter().any(|own| own.key() == key)));
            // A tool that is embedded alone leaves a shared key to the other that may be.
            let is_ours = takers.iter().all(|taker| entries.iter().any(|own| own.name() == taker.name()));
            let is_named = |taker: &&Entry| options.get(taker.name()).is_some();
            if is_ours && options.get(key).is_some() && !takers.iter().any(is_named) {
                let takers = Vec::from_iter(
                    takers.iter().map(|taker| taker.head.split('[').next().unwrap_or_default()),
                )
                .join("` or `");
                return Err(Error::msg(format!("`{key}` needs `{takers}`")));
            }
        }
        starts.extend(value.map(|value| (entry.read)(value, options)).transpose()?);
    }
    Ok(starts)
}
