//! Adds its options to the class path.

#![forbid(unsafe_code)]

use jvmti_agent::prelude::*;

#[derive(Listener)]
struct Searcher;

impl Agent for Searcher {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        vm.jvmti().add_to_system_class_loader_search(vm.options().as_str())?;
        Ok(Self)
    }
}

export_agent!(Searcher);
