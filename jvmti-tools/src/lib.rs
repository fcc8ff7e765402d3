//! Ready-made JVM agents. `java -agentpath:libjvmti_tools.so=help` lists them.
//!
//! Each tool is a listener. Embed one in your own agent, or export [`Standalone`] to get that library.
#![deny(unsafe_code)]

mod alloc;
mod command;
mod launcher;
mod output;
mod perf;
mod trace;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

pub use self::alloc::AllocationProfiler;
use self::launcher::Launcher;
pub use self::perf::{JitDump, PerfMap};
pub use self::trace::Tracer;

/// The tools that the options ask for. The others cost nothing.
#[derive(Debug, Listener)]
pub struct Tools {
    alloc: Option<AllocationProfiler>,
    trace: Option<Tracer>,
    perf_map: Option<PerfMap>,
    jit_dump: Option<JitDump>,
}

/// One entry for each tool: its options, and what it does.
const USAGE: &[(&str, &str)] = &[
    (
        "alloc=FILE[,interval=BYTES][,live]",
        "Profiles allocations, or live objects, into a .folded, .pb.gz or .svg file.",
    ),
    (
        "trace=FILE.json,methods=PATTERN[,min=DURATION]",
        "Traces the matching methods for Perfetto, and prints their latencies.",
    ),
    (
        "perfmap[=FILE][,inline]",
        "Names compiled code for Linux perf, in /tmp/perf-%p.map. `inline` names inlined methods too.",
    ),
    (
        "jitdump[=DIR]",
        "Writes compiled code with times and source lines to jit-%p.dump, for `perf inject --jit`.",
    ),
];

impl Tools {
    /// Starts each tool that `options` names.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        Ok(Self {
            alloc: AllocationProfiler::from_options(jvmti, options)?,
            trace: Tracer::from_options(jvmti, options)?,
            perf_map: PerfMap::from_options(jvmti, options)?,
            jit_dump: JitDump::from_options(jvmti, options)?,
        })
    }
}

/// The agent in `libjvmti_tools.so`: [`Tools`], the option `help`, and starting tools again after a `stop`.
///
/// ```
/// jvmti_agent::export_agent!(jvmti_tools::Standalone);
/// # fn main() {}
/// ```
#[derive(Debug, Listener)]
pub struct Standalone {
    tools: Tools,
    launcher: Launcher,
}

impl Agent for Standalone {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let launcher = Launcher::new(vm.jvmti(), vm.options())?;
        Ok(Self { tools: Tools::from_options(vm.jvmti(), vm.options())?, launcher })
    }
}
