#![doc = include_str!("README.md")]

mod allocations;
pub(crate) mod breakpoints;
pub(crate) mod hooks;
mod hotspot;
mod interpreted;
mod reconcile;
#[cfg(feature = "testing")]
pub(crate) mod scripted;
pub(crate) mod selected;
pub(crate) mod woven;
pub(crate) mod woven_lines;

pub use jvmti_core::instrumentation::*;

pub use self::hooks::call::Call;
pub use self::hotspot::HotSpot;
use jvmti_core::__private::lock;

use crate::env::components::Origin;
use crate::events::{VmDeath, VmLive};
use crate::subscriptions::listen;
use crate::{Jvmti, Result};

pub use crate::syntax::pattern::Methods;

type Engine = Instrumentation<HotSpot>;

struct EngineState {
    engine: &'static Engine,
    /// Held over retransformations. No event's path takes it.
    applied: std::sync::Mutex<reconcile::Applied>,
}

/// The environment's instrumentation, which is made on first use and lasts as long as the process.
pub fn instrumentation(jvmti: &Jvmti) -> Result<&'static Instrumentation<HotSpot>> {
    if let Ok(EngineState { engine, .. }) = jvmti.local_storage() {
        return Ok(engine);
    }
    let engine: &'static _ =
        Box::leak(Box::new(Engine::new(HotSpot::new(jvmti.with_origin(Origin::FRAMEWORK)))));
    if let Err(error) = jvmti.set_local_storage(EngineState { engine, applied: Default::default() }) {
        // Another thread may have come first.
        return jvmti.local_storage().map(|first: &EngineState| first.engine).map_err(|_| error);
    }
    listen(jvmti, |_: &VmLive| engine.backend().settle())?.keep();
    listen(jvmti, |_: &VmDeath| engine.backend().report_end(&engine.backend().selections.load_full()))?
        .keep();
    Ok(engine)
}
