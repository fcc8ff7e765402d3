//! The safety matrix: every safe function, in every event, on awkward subjects. `tests/README.md` has the method.
//!
//! Options: `seed`, `cells` for each column, `detach`, `exit`, `journal`, and the filters `event`, `function` and `subject`.
#![forbid(unsafe_code)]

mod cell;
mod columns;
mod dice;
mod events;
mod journal;
mod plan;
mod redefinition;
mod rows;
mod subjects;
mod suspension;
mod tally;
mod workload;

use std::sync::OnceLock;

use jvmti_agent::prelude::*;

use self::cell::Occasion;
use self::columns::Columns;
use self::events::Events;

static MATRIX: OnceLock<Columns> = OnceLock::new();

fn matrix() -> &'static Columns {
    MATRIX.get().expect("the agent has loaded")
}

impl Agent for Events {
    fn load(vm: &mut Load<'_>) -> Result<Self> {
        let columns = Columns::new(vm.jvmti(), vm.options())?;
        let mut wanted = vm.jvmti().potential_capabilities()?;
        // The JVM does without its class archive for the sake of the earliest events, so only odd seeds take them.
        if columns.seed % 2 == 0 {
            wanted = wanted.without(
                Capabilities::GENERATE_EARLY_VMSTART
                    | Capabilities::GENERATE_EARLY_CLASS_HOOK_EVENTS
                    | Capabilities::GENERATE_ALL_CLASS_HOOK_EVENTS,
            );
        }
        vm.jvmti().add_capabilities(wanted)?;
        MATRIX.get_or_init(|| columns).visit("Load", &Occasion::default());
        Ok(Self)
    }
}

export_agent!(Events);
