//! JVMTI's types, events and functions in safe Rust.
//!
//! To write an agent, depend on `jvmti-agent`, which re-exports what it needs from here.

mod aligned_stack;
mod callbacks;
mod capabilities;

mod context;
mod env;
mod error;
mod event_id;
pub mod events;
mod growing;
mod ids;
pub mod instrumentation;
mod mask;

mod panics;
mod phase;
mod report;
mod routing;
mod slow_path;
pub mod sys;
mod version;
pub mod vm;

pub use callbacks::{EventCallbacks, JvmEvent, RawEvent, raw};
pub use capabilities::Capabilities;
pub use env::public::*;
pub use error::{Context, Error, ErrorCode, Result};
pub use event_id::{EventId, EventInfo};
pub use events::Event;
pub use ids::{FieldId, MethodId};
pub use jni;
pub use mask::EventMask;
pub use phase::Phase;
pub use version::Version;

/// For `jvmti-agent`, which is released together with this crate. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::aligned_stack::AlignedStack;
    pub use crate::capabilities::{grantable_capabilities, solo_capabilities};
    pub use crate::context::{Context, ContextGuard, returns_to_frame};
    pub use crate::env::endings::guard_thread_ends;
    pub use crate::env::jni_scope::NO_JAVA;
    pub use crate::env::life::{
        Life, advance, begin_death, create, dispose, is_attached, life, release_dropped,
    };
    pub use crate::env::methods::{return_tag_of, unloaded_method_name};
    pub use crate::env::natives::{ThrowToCaller, check_signature, native_method};
    pub use crate::env::per_thread::end_thread;
    pub use crate::env::public as env;
    pub use crate::env::start_up::Loading;
    pub use crate::env::stops::settle_stop;
    pub use crate::env::switches::subscribers;
    pub use crate::env::switches::{
        Trampolines, attached, check_available, declare_manual, enable, enable_deferred, is_manually_enabled,
        update_trampolines,
    };
    pub use crate::env::vm_kind::{VM_NAME, vm_name};
    pub use crate::env::warm_up::warm_up;
    pub use crate::events::sealed::Sealed;
    pub use crate::growing::GrowingList;
    pub use crate::panics::{catch, catch_drop, describe, note_panic};

    pub mod slow_path {
        pub use crate::slow_path::*;
    }

    pub mod report {
        pub use crate::report::*;
    }
}
