//! The JVMTI functions in safe Rust, one file for each topic.

#[macro_use]
mod call;

mod agent_threads;
mod arguments;
mod assignment;
mod attaching;
mod breakpoints;
mod capabilities;
mod claims;
mod class_files;
mod classes;
mod condition;
pub(crate) mod endings;
mod exports;
mod extensions;
mod fields;
mod frame_checks;
mod heap;
mod heap_items;
mod heap_walker;
mod heap_walks;
mod heap_walks_old;
mod hotspot;
pub(crate) mod jni_scope;
mod jni_table;
mod leftovers;
pub(crate) mod life;
mod local_storage;
mod marks;
pub(crate) mod memory;
mod method_cache;
mod method_owners;
pub(crate) mod methods;
mod modifiers;
mod modules;
pub(crate) mod natives;
mod object_monitors;
mod objects;
pub(crate) mod per_thread;
mod phantoms;
mod properties;
mod raw_monitors;
mod redefinition;
mod references;
mod restricted;
mod result_keeper;
mod returns;
mod settings;
mod stack_room;
mod stacks;
pub(crate) mod start_up;
pub(crate) mod stops;
mod suspension;
pub(crate) mod switches;
mod thread_groups;
mod thread_stacks;
mod thread_state;
mod threads;
mod throwing;
mod timers;
mod unconstructed;
mod variables;
pub(crate) mod verification;
mod visit;
mod vm_flags;
pub(crate) mod vm_kind;
pub(crate) mod warm_up;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8};

use self::life::Life;
use self::method_cache::MethodCache;
use self::vm_kind::VmKind;
use crate::{Phase, Result, Version, sys};

/// The environment and the types of its functions.
pub mod public {
    pub use super::Jvmti;
    pub use super::class_files::{ClassVersion, ConstantPool};
    pub use super::classes::ClassStatus;
    pub use super::extensions::{
        ExtensionEventInfo, ExtensionFunctionInfo, ExtensionParam, ParamKind, ParamType,
    };
    pub use super::heap_items::{ArrayElements, HeapItem, HeapObject, HeapTags, ReferenceKind, StackRoot};
    pub use super::heap_walker::Walk;
    pub use super::heap_walks::HeapQuery;
    pub use super::jni_table::JniFunctionTable;
    pub use super::methods::{LineStart, MethodName};
    pub use super::modifiers::Modifiers;
    pub use super::natives::NativeMethod;
    pub use super::object_monitors::MonitorUsage;
    pub use super::per_thread::PerThread;
    pub use super::raw_monitors::{RawMonitor, RawMonitorGuard};
    pub use super::references::{GlobalRef, WeakRef};
    pub use super::restricted::RestrictedJvmti;
    pub use super::settings::{LocationFormat, VerboseFlag};
    pub use super::stacks::{Frame, StackFrame, StackTrace};
    pub use super::thread_groups::ThreadGroupInfo;
    pub use super::thread_stacks::ThreadStack;
    pub use super::thread_state::ThreadState;
    pub use super::threads::ThreadInfo;
    pub use super::timers::{TimerInfo, TimerKind};
    pub use super::variables::LocalVariable;
    pub use super::vm_kind::VmKind;
}

/// An agent's JVMTI environment. Clones share it, and may be kept in the agent's state and sent to other threads.
///
/// Wherever a function takes a thread, a null `JThread` stands for the current one.
#[derive(Clone)]
pub struct Jvmti(Arc<Environment>);

struct Environment {
    raw: *mut sys::jvmtiEnv,
    vm: *mut sys::JavaVM,
    version: Version,
    vm_kind: VmKind,
    life: AtomicU8,
    /// Whether the agent is past VMInit, or came later.
    has_started: AtomicBool,
    /// Whether VMDeath has begun.
    is_dying: AtomicBool,
    switches: switches::Switches,
    methods: MethodCache,
    method_owners: method_owners::MethodOwners,
    leftovers: leftovers::Leftovers,
    watches_thread_ends: AtomicBool,
    endings: Arc<endings::Endings>,
    storage: local_storage::Storage,
    /// Whether a walk may have tagged what is no object.
    has_iterated: AtomicBool,
    result_keeper: result_keeper::ResultKeeper,
}

// SAFETY: a `jvmtiEnv` and a `JavaVM` work on every thread, and the other fields are `Send + Sync`.
unsafe impl Send for Environment {}
// SAFETY: as above.
unsafe impl Sync for Environment {}

impl Jvmti {
    /// The JVM's JVMTI version.
    #[inline]
    pub fn version(&self) -> Version {
        self.0.version
    }

    /// The JVM's phase.
    pub fn phase(&self) -> Result<Phase> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetPhase) }.map(Phase::from_raw)
    }

    /// Nanoseconds since some fixed moment, by the clock of `System.nanoTime`.
    pub fn time(&self) -> Result<i64> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetTime) }
    }

    /// The raw environment, for C code. The callbacks and the local storage belong to this crate.
    #[inline]
    pub fn as_raw(&self) -> *mut sys::jvmtiEnv {
        self.0.raw
    }
}

impl fmt::Debug for Jvmti {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jvmti").field("raw", &self.0.raw).field("version", &self.0.version).finish()
    }
}
