//! A CPU profiler: `java -agentpath:libprofiler.so=file=cpu.svg Main`.
#![forbid(unsafe_code)]
use jvmti_agent::prelude::*;
use jvmti_tools::Profile;

struct Profiler {
    profile: Profile,
}

impl Agent for Profiler {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let file = vm.options().get("file").unwrap_or("cpu.svg");
        Ok(Self { profile: Profile::new(vm.jvmti(), file, "cpu", "nanoseconds")? })
    }
}

#[jvmti_listener]
impl Profiler {
    #[jvmti_event(cpu = "10ms")]
    fn sampled(&self, event: &StackSampled) {
        self.profile.add(event.frames(), event.weight());
    }

    #[jvmti_event]
    fn exiting(&self, _: &VmDeath) -> Result<()> {
        self.profile.write()
    }
}

export_agent!(Profiler);
