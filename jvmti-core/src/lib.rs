//! JVMTI's event system, generated from the spec: the callback table, masks and listeners, and a VM's side of them.
//!
//! To write an agent, depend on `jvmti-agent`, which re-exports what it needs from here. Each folder uses only those
//! before it: `sys`, `types`, `diagnostics`, `events`, `listeners`, and then `vm` and `instrumentation`.

mod diagnostics;
#[macro_use]
pub mod events;
pub mod instrumentation;
mod listeners;
pub mod sys;
mod types;
pub mod vm;

pub use events::id::{EventId, EventInfo};
pub use events::mask::EventMask;
pub use events::table::{Event, JvmEvent, RawEvent};
pub use jni;
pub use sys::callbacks::{EventCallbacks, raw};
pub use types::capabilities::Capabilities;
pub use types::error::{Context, Error, ErrorCode, Result};
pub use types::frame::Frame;
pub use types::ids::{FieldId, MethodId};
pub use types::phase::Phase;
pub use types::version::Version;

/// For `jvmti-agent`, which is released together with this crate. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::diagnostics::{panics, report};
    pub use crate::events::mask::AtomicMask;
    pub use crate::events::table::Sealed;
    pub use crate::listeners::{Router, ShardedMap, Sources, Subscriber, SubscriberId, Target, ThreadId};
    pub use crate::types::capabilities::{grantable_capabilities, solo_capabilities};
    pub use crate::types::error::{IntoBoxed, none_on};
    pub use crate::types::poison::{IgnorePoison, lock};
}
