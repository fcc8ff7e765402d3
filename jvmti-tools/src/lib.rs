//! Ready-made JVM agents. `java -agentpath:libjvmti_tools.so=help` lists them.
//!
//! Each tool is a listener. Embed one in your own agent, or export [`Standalone`] to get that library.
#![deny(unsafe_code)]

mod output;
mod profile;
mod standalone;
mod tool;
mod tools;

use jvmti_agent::Options;
use jvmti_agent::prelude::*;

use self::standalone::Launcher;
pub use self::tools::alloc::AllocationProfiler;
pub use self::tools::perf::{JitDump, PerfMap};
pub use self::tools::trace::Tracer;
use self::tools::{alloc, perf, trace};

/// The tools that the options ask for. The others cost nothing.
#[derive(Debug, Listener)]
pub struct Tools {
    alloc: Option<AllocationProfiler>,
    trace: Option<Tracer>,
    perf_map: Option<PerfMap>,
    jit_dump: Option<JitDump>,
}

impl Tools {
    /// Starts each tool that `options` names.
    pub fn from_options(jvmti: &Jvmti, options: &Options) -> Result<Self> {
        Plan::read(options)?.start(jvmti)
    }
}

/// The settings of every tool. All are read before any tool starts, so that a mistake in them changes nothing.
struct Plan {
    alloc: Option<alloc::Settings>,
    trace: Option<trace::Settings>,
    perf_map: Option<perf::MapSettings>,
    jit_dump: Option<perf::DumpSettings>,
}

impl Plan {
    fn read(options: &Options) -> Result<Self> {
        Ok(Self {
            alloc: alloc::Settings::read(options)?,
            trace: trace::Settings::read(options)?,
            perf_map: perf::MapSettings::read(options)?,
            jit_dump: perf::DumpSettings::read(options)?,
        })
    }

    fn is_empty(&self) -> bool {
        matches!(self, Self { alloc: None, trace: None, perf_map: None, jit_dump: None })
    }

    fn start(self, jvmti: &Jvmti) -> Result<Tools> {
        Ok(Tools {
            alloc: self.alloc.map(|settings| settings.start(jvmti)).transpose()?,
            trace: self.trace.map(|settings| settings.start(jvmti)).transpose()?,
            perf_map: self.perf_map.map(|settings| settings.start(jvmti)).transpose()?,
            jit_dump: self.jit_dump.map(|settings| settings.start(jvmti)).transpose()?,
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
    /// First, so that no tool acts on an attach that it refuses.
    launcher: Launcher,
    tools: Tools,
}

impl Agent for Standalone {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let (launcher, plan) = Launcher::new(vm.options())?;
        Ok(Self { tools: plan.start(vm.jvmti())?, launcher })
    }
}
