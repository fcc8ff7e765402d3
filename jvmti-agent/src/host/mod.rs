//! A real `JavaVM*` and `jvmtiEnv*` in front of a VM, so that JVMTI agents load into it unchanged.
//!
//! A VM implements [`Vm`], keeps one [`Host`], and posts its events through [`Host::events`].

mod agent_thread;
mod agents;
mod arguments;
mod blocks;
mod capabilities;
mod classes;
mod descriptions;
mod environment;
mod hosted;
mod invocation;
mod monitors;
mod requests;
mod results;
mod system;
mod table;
mod threads;
mod vm;

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, ptr};

pub use jvmti_core::EventMask;
pub use jvmti_core::vm::*;

pub use self::agent_thread::AgentThread;
#[cfg(feature = "testing")]
pub(crate) use self::agents::LAST_THREAD;
pub use self::agents::{OnLoad, OnUnload};
pub use self::arguments::{ClassDefinition, Reference};
pub use self::descriptions::*;
pub use self::hosted::Hosted;
use jvmti_core::__private::lock;

use self::invocation::Invocation;
use self::monitors::Monitors;
use self::system::System;
pub use self::vm::Vm;
use crate::sys;

/// The environment through which an agent calls one of the [`Vm`]'s functions.
///
/// For each function that the host answers by default, it has a method of the same name with that answer. A VM that
/// supplies such a function can call it before or after its own work.
#[repr(C)]
pub struct Environment<V> {
    functions: sys::jvmtiEnv,
    host: Weak<Shared<V>>,
    id: EnvironmentId,
    is_valid: AtomicBool,
    storage: AtomicPtr<c_void>,
}

// SAFETY: the table is constant, and the other fields are `Send + Sync`.
unsafe impl<V: Send + Sync> Send for Environment<V> {}
// SAFETY: as above.
unsafe impl<V: Send + Sync> Sync for Environment<V> {}

/// The JVMTI of one VM. Clones share it, and hosts share nothing with each other.
///
/// Its `JavaVM`, its environments and the memory that it gave to agents last until the last clone is dropped and the
/// last agent thread has ended.
///
/// A disposed environment gives `INVALID_ENVIRONMENT` for as long as the host lives. Capabilities are added all or
/// none, and those that HotSpot grants to one environment at a time are granted so here.
///
/// | To | Call |
/// |---|---|
/// | Define system properties, and read what agents made of them | `set_property`, `properties`. Agents can change those that exist, but not `java.vm.*`. |
/// | See whether an agent wants verbose output | `is_verbose` |
/// | Let `Thread.interrupt` end a wait on a raw monitor | `interrupt`, and `take_interrupt` where Java clears the status |
///
/// `shut_down` attaches its caller as `DestroyJavaVM` if that is not one of the VM's threads, so that VMDeath has a
/// current thread. That takes `Vm::attach_current_thread`. Without it, call `shut_down` on a thread that has not
/// ended.
pub struct Host<V>(Arc<Shared<V>>);

struct Shared<V> {
    events: EventHandler<Hosted<V>>,
    invocation: Invocation<V>,
    table: sys::jvmtiInterface_1,
    /// Disposed ones stay, since a callback may still hold them. The lock also covers each change of capabilities.
    environments: Mutex<Vec<Arc<Environment<V>>>>,
    monitors: Monitors,
    system: System,
    unloads: Mutex<Vec<OnUnload>>,
}

// SAFETY: the raw pointers lead to functions and to the host's own parts, which are constant or synchronized.
unsafe impl<V: Send + Sync> Send for Shared<V> {}
// SAFETY: as above.
unsafe impl<V: Send + Sync> Sync for Shared<V> {}

impl<V: Vm> Host<V> {
    /// A host without agents, in the onload phase.
    pub fn new(vm: V) -> Self {
        Self(Arc::new_cyclic(|host| Shared {
            system: System::new(vm.vm_kind()),
            events: EventHandler::new(Hosted::new(vm, host.clone())),
            invocation: Invocation::new(host.clone()),
            table: table::new::<V>(),
            environments: Mutex::default(),
            monitors: Monitors::default(),
            unloads: Mutex::default(),
        }))
    }

    /// The VM.
    #[inline]
    pub fn vm(&self) -> &V {
        self.0.vm()
    }

    /// Where the VM asks what is enabled, and dispatches.
    #[inline]
    pub fn events(&self) -> &EventHandler<Hosted<V>> {
        &self.0.events
    }

    /// The `JavaVM` that agents get, and that the VM's own `GetJavaVM` should give.
    pub fn java_vm(&self) -> *mut sys::JavaVM {
        ptr::from_ref(&self.0.invocation).cast_mut().cast()
    }

    /// The environments that have not been disposed of, in order of creation.
    pub fn environments(&self) -> Vec<EnvironmentId> {
        lock(&self.0.environments).iter().filter(|env| env.is_valid()).map(|env| env.id()).collect()
    }

    /// How many blocks agents have got from the host's `Allocate` or as results, and not deallocated.
    pub fn outstanding_allocations(&self) -> usize {
        self.events().owner().memory.outstanding()
    }

    /// How many raw monitors have been created and not destroyed.
    pub fn outstanding_raw_monitors(&self) -> usize {
        self.0.monitors.outstanding()
    }

    /// Frees what an agent has handed to the VM: the class bytes from ClassFileLoadHook.
    ///
    /// # Safety
    /// Nothing uses `memory` again.
    pub unsafe fn deallocate(&self, memory: *mut u8) -> Status {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.deallocate(memory) }
    }

    /// Ends a live thread's wait on a raw monitor with `INTERRUPT`, or else its next one. `InterruptThread` does this
    /// by default. Call it from `Thread.interrupt` too.
    pub fn interrupt(&self, thread: ThreadId) {
        self.events().owner().interrupts.send(thread);
    }

    /// Takes back an interrupt that no wait has used, and says whether there was one: for `Thread.interrupted`.
    pub fn take_interrupt(&self, thread: ThreadId) -> bool {
        self.events().owner().interrupts.take(thread)
    }
}

impl<V: Vm> Shared<V> {
    /// The VM may supply `Deallocate`, and all environments share one heap.
    ///
    /// # Safety
    /// Nothing uses `memory` again.
    unsafe fn deallocate(&self, memory: *mut u8) -> Status {
        let first = lock(&self.environments).first().cloned();
        match first {
            // SAFETY: the caller's promise is the same.
            Some(env) => unsafe { self.vm().deallocate(&env, memory) },
            None => self.events.owner().memory.release(memory),
        }
    }

    #[inline]
    fn vm(&self) -> &V {
        &self.events.owner().vm
    }
}

impl<V> Clone for Host<V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<V> fmt::Debug for Host<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host").field("events", &self.0.events).finish_non_exhaustive()
    }
}
