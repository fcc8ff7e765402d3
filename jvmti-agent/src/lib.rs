//! Write JVM agents in safe Rust, as fast as C.
//!
//! ```
//! #![forbid(unsafe_code)]
//! use jvmti_agent::prelude::*;
//!
//! #[jvmti_event]
//! fn started(event: &VmInit) -> Result<()> {
//!     println!("hello from {}", event.jvmti().thread_name(event.thread())?);
//!     Ok(())
//! }
//!
//! export_agent!(started);
//! # fn main() {}
//! ```
//!
//! Build that as a `cdylib` and give it to `java -agentpath:`. A handler's parameter selects its event (see
//! [`events`]); the callbacks, the capabilities and the enabling all follow from the handlers.

mod agent;
mod delivery;
mod duration;
pub mod events;
mod export;
mod failure;
mod handlers;
#[cfg(feature = "host")]
pub mod host;
mod install;
mod instance;
pub mod instrumentation;
mod jni_macros;
mod listener;
mod options;
mod panics;
mod pin;
mod replay;
pub mod running;
mod subscriptions;
#[cfg(feature = "testing")]
pub mod testing;
mod trampolines;

use jvmti_core::__private::report;

pub use agent::{Agent, Load};
pub use jni;
#[doc(inline)]
pub use jvmti_core::__private::env::*;
pub use jvmti_core::{
    Capabilities, Context, Error, ErrorCode, Event, EventId, EventInfo, EventMask, FieldId, MethodId, Phase,
    Result, Version, for_each_event, sys,
};
pub use jvmti_macros::{Listener, jvmti_event, jvmti_listener};
pub use listener::Listener;
pub use options::Options;
pub use subscriptions::{IntoListener, Subscribe, Subscription};

/// What nearly every agent uses: `use jvmti_agent::prelude::*;`.
pub mod prelude {
    pub use jni::JValue;
    pub use jni::objects::{JClass, JObject, JString, JThread};

    pub use crate::events::*;
    pub use crate::instrumentation::Methods;
    pub use crate::{
        Agent, Capabilities, Context, Error, Jvmti, Listener, Load, MethodId, PerThread, Result, Subscribe,
        Subscription, export_agent, jni, jni_sig, jni_str, jvmti_event, jvmti_listener, native_method,
    };
}

/// For the macros' expansions. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use jvmti_core::__private::{ThrowToCaller, check_signature, native_method};

    pub use crate::delivery::{Delivery, Outcome};
    pub use crate::export::{Entry, Export, Pair, Slot, load, unload};
    pub use crate::listener::{HandlerInfo, Listener, Parts, Plan, Roster};
    pub use crate::options::read_options;
    pub use crate::{Agent, Event, Load, Result};
}
