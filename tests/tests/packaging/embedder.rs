//! An agent that embeds a tool, and has `jvmti-agent` from its workspace as `my_agent`.

use jvmti_tools::Tracer;
use my_agent::prelude::*;

#[derive(Listener)]
struct Mine {
    trace: Option<Tracer>,
}

impl Agent for Mine {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        Ok(Self { trace: Tracer::from_options(vm.jvmti(), vm.options())? })
    }
}

#[jvmti_event]
fn started(_: &VmInit) {
    println!("the embedder ran too");
}

export_agent!(Mine, started);
