//! `Jvmti` and its data, and the ways into JVMTI and JNI that every function takes.

#[macro_use]
mod call;

pub(crate) mod aligned_stack;
pub(crate) mod arguments;
pub(crate) mod attach_guard;
pub(crate) mod attaching;
#[cfg(windows)]
pub(crate) mod code_page;
pub(crate) mod components;
pub(crate) mod confirmed_ids;
pub(crate) mod detaching;
pub(crate) mod endings;
pub(crate) mod exports;
pub(crate) mod growing;
pub(crate) mod health;
pub(crate) mod java_bar;
pub(crate) mod jdk_unsafe;
pub(crate) mod jni_scope;
pub(crate) mod known_threads;
pub(crate) mod local_storage;
pub(crate) mod memory;
pub(crate) mod method_cache;
pub(crate) mod method_name;
pub(crate) mod method_owners;
pub(crate) mod native_calls;
pub(crate) mod notification_state;
pub(crate) mod objects;
pub(crate) mod panic_hook;
pub(crate) mod pending;
pub(crate) mod polling;
mod popped_arguments;
pub(crate) mod references;
pub(crate) mod registry;
pub(crate) mod relays;
pub(crate) mod release_queue;
pub(crate) mod replies;
pub(crate) mod requests;
mod shared_arenas;
mod shared_word;
pub(crate) mod slow_path;
pub(crate) mod stack_room;
pub(crate) mod start_up;
pub(crate) mod state;
pub(crate) mod suspend_retries;
pub(crate) mod thread_flags;
pub(crate) mod thread_key;
pub(crate) mod unconstructed;
mod unfinished_threads;
pub(crate) mod vm_flags;
pub(crate) mod vm_kind;
pub(crate) mod vm_release;
pub(crate) mod vm_structs;
pub(crate) mod warm_up;
pub(crate) mod wild_ids;

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU8};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use self::components::{Layout, Origin};
use self::method_cache::MethodCache;
use self::state::EnvState;
use self::vm_kind::VmKind;
use crate::{Capabilities, Phase, Result, Version, sys};

/// An agent's JVMTI environment. Clones share it, and may be kept in the agent's state and sent to other threads.
///
/// Wherever a function takes a thread, a null `JThread` stands for the current one.
#[derive(Clone)]
pub struct Jvmti(pub(crate) Arc<Environment>, pub(crate) Origin);

pub(crate) struct Environment {
    pub(crate) raw: *mut sys::jvmtiEnv,
    pub(crate) vm: *mut sys::JavaVM,
    pub(crate) version: Version,
    pub(crate) vm_kind: VmKind,
    pub(crate) life: AtomicU8,
    /// Whether the agent is past VMInit, or came later.
    pub(crate) has_started: AtomicBool,
    /// Whether the agent came to a running JVM.
    pub(crate) is_attached: bool,
    /// Whether VMDeath has begun.
    pub(crate) is_dying: AtomicBool,
    pub(crate) modes: notification_state::NotificationModes,
    pub(crate) methods: MethodCache,
    pub(crate) method_owners: method_owners::MethodOwners,
    pub(crate) releases: release_queue::ReleaseQueue,
    pub(crate) records: notification_state::ThreadRecords,
    pub(crate) endings: Arc<endings::Endings>,
    pub(crate) storage: local_storage::Storage,
    /// Whether it has walked the whole heap or from the roots, and so may have tagged what is no object.
    pub(crate) has_walked: AtomicBool,
    /// Whether that has been found out, for [`Jvmti::shared_word`].
    pub(crate) has_writable_table: AtomicBool,
    /// The environment that keeps a forced result up to date.
    pub(crate) result_keeper: OnceLock<Jvmti>,
    pub(crate) detaching: detaching::Detaching,
    /// For each `PerThread`, what drops its values.
    pub(crate) per_thread: Mutex<Vec<Weak<dyn Fn() + Send + Sync>>>,
    pub(crate) health: health::Health,
    /// It is known once the agent has loaded.
    pub(crate) layout: OnceLock<Layout>,
    /// What each component has added, or its handlers need, by scope.
    pub(crate) capabilities: Mutex<Vec<((usize, usize), Capabilities)>>,
    pub(crate) requests: Mutex<requests::Requests>,
    /// Its lock is taken after that of `requests`.
    pub(crate) cleared: Mutex<requests::Cleared>,
    /// The sampling interval of each component that has set one.
    pub(crate) intervals: Mutex<Vec<(usize, i32)>>,
}

// SAFETY: a `jvmtiEnv` and a `JavaVM` work on every thread, and the other fields are `Send + Sync`.
unsafe impl Send for Environment {}
// SAFETY: as above.
unsafe impl Sync for Environment {}

impl Jvmti {
    pub(crate) fn with_origin(&self, origin: Origin) -> Self {
        Self(Arc::clone(&self.0), origin)
    }

    /// It is true during the load.
    pub(crate) fn may_have_components(&self) -> bool {
        self.0.layout.get().is_none_or(|layout| layout.components.len() > 1)
    }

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

    /// The capabilities that the agent has.
    pub fn capabilities(&self) -> Result<Capabilities> {
        // SAFETY: the only argument is the result.
        unsafe { get!(self, GetCapabilities) }.map(Capabilities::from_raw)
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
