//! The list of tools, from which the options, the help and the errors follow.

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use crate::entry::Entry;
use crate::mistakes::path_in;
use crate::running::Embedded;
use crate::schedule::Schedule;
use crate::slot::Request;
use crate::tools;

/// Makes `CATALOG`, and for each tool a listener that an agent can embed.
macro_rules! catalog {
    ($($(#[$doc:meta])* $listener:ident = $entry:path;)*) => {
        pub(crate) const CATALOG: &[Entry] = &[$($entry),*];
        $(
            $(#[$doc])*
            #[derive(Debug, Listener)]
            pub struct $listener(Embedded);

            impl $listener {
                /// Starts the tool, if `options` names it. A later attach can say `dump` or `stop`.
                pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Option<Self>> {
                    Ok(Embedded::start(jvmti, select(&[$entry], options)?)?.map(Self))
                }
            }
        )*
    };
}

// Tools are listed, started, dumped and stopped in this order.
catalog! {
    /// Estimates the bytes that each stack allocates of each type, from JDK 11 on: `alloc=FILE[,interval=BYTES][,live][,lines][,threads]`.
    AllocationProfiler = tools::alloc::ALLOC;
    /// Samples where threads use the CPU, on Linux: `cpu=FILE[,interval=DURATION][,lines][,threads]`.
    CpuProfiler = tools::time::CPU;
    /// Samples where threads run or wait, on Linux: `wall=FILE[,interval=DURATION][,lines][,threads]`.
    WallProfiler = tools::time::WALL;
    /// Adds up how long each stack waits for each class of lock: `lock=FILE[,interval=DURATION][,lines][,threads]`.
    LockProfiler = tools::contention::LOCK;
    /// Writes calls as a Chrome trace, and prints their latencies: `trace[=FILE.json],methods=PATTERN[,min=DURATION][,outermost][,otlp=URL]`.
    Tracer = tools::trace::TRACE;
    /// Writes calls with their values as JSON lines: `watch=FILE,methods=PATTERN[,min=DURATION][,outermost][,rate=LINES]`.
    Watcher = tools::watch::WATCH;
    /// Writes the locals at a line as JSON lines: `log=FILE,line=FILE.java:LINE[,rate=LINES]`.
    LineLogger = tools::watch::LOG;
    /// Writes the map from which Linux `perf` names the JVM's machine code: `perfmap[=FILE][,inline]`.
    PerfMap = tools::perf::PERFMAP;
    /// Writes the `jit-PID.dump` that `perf inject --jit` reads, on Linux: `jitdump[=DIR]`.
    JitDump = tools::perf::JITDUMP;
    /// Keeps the start-up capabilities within reach of agents that are attached later: `reserve[,no_exceptions]`.
    Reservation = tools::reserve::RESERVE;
}

/// Every tool, in the order in which they start.
pub fn catalog() -> &'static [Entry] {
    CATALOG
}

/// The tools that the options ask for. The others cost nothing.
#[derive(Debug, Listener)]
pub struct Tools(Option<Embedded>);

impl Tools {
    /// Starts each tool that `options` names.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        Embedded::start(jvmti, select(CATALOG, options)?).map(Self)
    }
}

/// Reads the options of every tool before any starts, so that a mistake in them changes nothing.
pub(crate) fn select(entries: &'static [Entry], options: &Options) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    for entry in entries {
        let Some(value) = entry.value_in(options) else { continue };
        // A tool that is switched off keeps its options.
        entry.parameters().for_each(|parameter| _ = options.get(parameter.key()));
        if let Some(path) = path_in(entry.name(), value, CATALOG)? {
            let (start, schedule) = ((entry.read)(path, options)?, Schedule::read(entry, options)?);
            requests.push(Request { entry, start, schedule, exit_log: None });
        }
    }
    Ok(requests)
}
