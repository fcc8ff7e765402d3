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

#[macro_use]
mod env;

mod agent;
pub mod events;
mod functions;
#[cfg(feature = "host")]
pub mod host;
pub mod instrumentation;
mod jni_macros;
mod listener;
mod notification;
#[cfg(feature = "sampling")]
mod sampling;
mod stops;
mod subscriptions;
mod syntax;
#[cfg(feature = "testing")]
pub mod testing;
mod values;

use jvmti_core::__private::report;

pub use agent::load::{Agent, Load};
pub use agent::running;
pub use agent::subscribe::Subscribe;
pub use env::Jvmti;
pub use env::health::HandlerOff;
pub use env::method_name::MethodName;
pub use env::references::{GlobalRef, WeakRef};
pub use env::replies::reply;
pub use env::vm_kind::VmKind;
pub use events::Event;
pub use functions::classes::class_files::{ClassVersion, ConstantPool};
pub use functions::classes::info::ClassStatus;
pub use functions::classes::methods::LineStart;
pub use functions::classes::modifiers::Modifiers;
pub use functions::classes::natives::NativeMethod;
pub use functions::frames::stacks::{StackFrame, StackTrace};
pub use functions::frames::thread_stacks::ThreadStack;
pub use functions::frames::variables::LocalVariable;
pub use functions::heap::items::{ArrayElements, HeapItem, HeapObject, HeapTags, ReferenceKind, StackRoot};
pub use functions::heap::paths::path::{PathLink, RootPath};
pub use functions::heap::walker::Walk;
pub use functions::heap::walks::HeapQuery;
pub use functions::monitors::object::MonitorUsage;
pub use functions::monitors::raw::{RawMonitor, RawMonitorGuard};
pub use functions::system::extensions::{
    ExtensionEventInfo, ExtensionFunctionInfo, ExtensionParam, ParamKind, ParamType,
};
pub use functions::system::jni_table::JniFunctionTable;
pub use functions::system::restricted::RestrictedJvmti;
pub use functions::system::settings::{LocationFormat, VerboseFlag};
pub use functions::threads::groups::ThreadGroupInfo;
pub use functions::threads::info::ThreadInfo;
pub use functions::threads::state::ThreadState;
pub use functions::threads::timers::{TimerInfo, TimerKind};
pub use instrumentation::hooks::values::Variable;
pub use instrumentation::woven_lines::WovenLine;
pub use jni;
pub use jvmti_core::{
    Capabilities, Context, Error, ErrorCode, EventId, EventInfo, EventMask, FieldId, Frame, MethodId, Phase,
    Result, Version, for_each_event, sys,
};
pub use jvmti_macros::{Listener, jvmti_event, jvmti_listener};
pub use listener::Listener;
pub use notification::per_thread::PerThread;
pub use subscriptions::capability_scope::CapabilityScope;
pub use subscriptions::coverage::LeftAlone;
pub use subscriptions::{IntoListener, Subscription};
pub use syntax::options::Options;
pub use syntax::sampling::Sampling;
pub use values::conversions::{FromValue, IntoArguments, IntoValue};
pub use values::value::JavaValue;

/// What nearly every agent uses: `use jvmti_agent::prelude::*;`.
pub mod prelude {
    pub use jni::JValue;
    pub use jni::objects::{JClass, JObject, JString, JThread};

    #[cfg(feature = "sampling")]
    pub use crate::Sampling;
    pub use crate::events::*;
    pub use crate::instrumentation::Methods;
    pub use crate::{
        Agent, Capabilities, Context, Error, JavaValue, Jvmti, Listener, Load, MethodId, PerThread, Result,
        Subscribe, Subscription, bind_java_type, export_agent, jni, jni_sig, jni_str, jvmti_event,
        jvmti_listener, native_method,
    };
}

/// An import or re-export of the attribute brings this along. That is how its expansion finds a crate that is not a
/// dependency, but comes through one.
#[doc(hidden)]
pub mod jvmti_event {
    pub use crate::__private;
}

/// As the module `jvmti_event`.
#[doc(hidden)]
pub mod jvmti_listener {
    pub use crate::__private;
}

/// For the macros' expansions. Not public API.
#[doc(hidden)]
pub mod __private {
    pub use crate::functions::classes::natives::{ThrowToCaller, check_signature, native_method};

    pub use crate::agent::entry::{Entry, Export, Slot, load, unload};
    pub use crate::agent::export::Absent;
    pub use crate::agent::install::dispose;
    pub use crate::env::state::EnvState;
    pub use crate::events::sealed::{TakesParameters, View};
    pub use crate::functions::system::environments::create;
    pub use crate::instrumentation::hooks::parameters::{
        BoundByName, FromJava, Hooked, JavaName, UnknownName,
    };
    pub use crate::listener::Listener;
    pub use crate::listener::delivery::{Delivery, Outcome};
    pub use crate::listener::fields::{
        DataField, DerivedFields, Fields, IsFalse, NoBlock, derived_plans, is_same, plain_plans, plans,
    };
    pub use crate::listener::parameters::Parameter;
    pub use crate::listener::plan::{HandlerInfo, IsAgent, NotAgent, Plan, check_parameter};
    pub use crate::listener::tree::Tree;
    pub use crate::syntax::options::read_options;
    pub use crate::{Agent, Event, Load, Result};
    pub use jvmti_macros::agent_list;
}
