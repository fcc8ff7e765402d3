//! Ready-made JVM agents. `java -agentpath:libjvmti_tools.so=help` lists them.
//!
//! Each tool is a listener. To embed one in your own agent, turn off this crate's default features.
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

/// What `libjvmti_tools.so` exports.
#[cfg_attr(not(feature = "export"), allow(dead_code))]
#[derive(Debug, Listener)]
struct Library {
    tools: Tools,
    launcher: Launcher,
}

impl Agent for Library {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let launcher = Launcher::new(vm.jvmti(), vm.options())?;
        Ok(Self { tools: Tools::from_options(vm.jvmti(), vm.options())?, launcher })
    }
}

#[cfg(feature = "export")]
export_agent!(Library);

/// The manual's examples, as doctests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/tools.md")]
struct Manual;
