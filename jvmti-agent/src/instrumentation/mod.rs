//! Following chosen methods while the rest of the program runs at full speed.
//!
//! Most agents need only `#[jvmti_event(methods = "..")]` or [`Subscribe::subscribe_methods`]. [`instrumentation`] gives
//! the mechanism under those: levels, deoptimizing, and listeners for all methods.

mod call;
mod carriers;
mod classes;
mod constructors;
pub(crate) mod events;
mod hotspot;
mod interpreter;

mod probes;
mod reconcile;
#[cfg(feature = "testing")]
pub(crate) mod scripted;
pub(crate) mod selection;
mod sites;
mod weaver;

pub use jvmti_core::instrumentation::*;

pub use self::call::Call;
pub use self::hotspot::HotSpot;
use crate::events::{VmDeath, VmLive};

pub use crate::syntax::pattern::Methods;
use crate::{Jvmti, Result, Subscribe};

type Engine = Instrumentation<HotSpot>;

struct Stored(&'static Engine);

/// The environment's instrumentation, which is made on first use and lasts as long as the process.
pub fn instrumentation(jvmti: &Jvmti) -> Result<&'static Instrumentation<HotSpot>> {
    if let Ok(Stored(engine)) = jvmti.local_storage() {
        return Ok(engine);
    }
    let engine: &'static _ = Box::leak(Box::new(Engine::new(HotSpot::new(jvmti.clone()))));
    if let Err(error) = jvmti.set_local_storage(Stored(engine)) {
        // Another thread may have come first.
        return jvmti.local_storage().map(|Stored(first)| *first).map_err(|_| error);
    }
    jvmti.subscribe(|_: &VmLive| engine.backend().settle())?.keep();
    jvmti.subscribe(|_: &VmDeath| engine.backend().report_at_exit())?.keep();
    Ok(engine)
}
