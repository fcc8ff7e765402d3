//! Changes an environment's callbacks without telling the JVM, once it sends `ObjectFree`.
//!
//! From JDK 17 on, a thread of HotSpot's sends that event some time after the collection. While it is on,
//! `SetEventCallbacks` and switching the event wait for that thread in a state that keeps a pause from beginning, and
//! that thread waits for the pause. So just before the event first comes on, the JVM gets its last table, whose
//! relays call the callbacks that are current. The event then stays on.

use std::ptr;

use jvmti_core::{EventCallbacks, RawEvent, events, raw};

use super::aligned_stack::AlignedStack;
use super::registry::{Find, Registry, register};
use super::{Jvmti, VmKind};
use crate::{EventId, EventMask, Result, sys};

jvmti_macros::relays!();

pub(crate) type FillRelays = fn(&mut EventCallbacks, EventMask);

/// # Safety
/// `args` are those of a callback that the JVM is making to `env`.
#[inline(always)]
unsafe fn relay<E: RawEvent>(env: *mut sys::jvmtiEnv, args: E::Args) {
    let table = Registry::find(env).and_then(|jvmti| jvmti.0.modes.relayed.iter().last());
    if let Some(callback) = table.and_then(EventCallbacks::get::<E>) {
        // SAFETY: the caller vouches for `args`, and that of `set_callbacks` for the callback.
        unsafe { E::call(callback, env, &args) }
    }
}

impl Jvmti {
    pub(crate) fn needs_relays_for(&self, event: EventId) -> bool {
        event == EventId::OBJECT_FREE && self.version().jdk() >= 17 && self.vm_kind() == VmKind::HotSpot
    }

    pub(crate) fn has_relays(&self) -> bool {
        self.0.modes.relayed.iter().next().is_some()
    }

    /// Makes `table` the environment's callbacks. Where [`start_relays`](Self::start_relays) left an event without a
    /// relay, its callback stays.
    ///
    /// # Safety
    /// Each callback must be fit to run on any thread from now on.
    pub(crate) unsafe fn set_callbacks(&self, table: &EventCallbacks) -> Result<()> {
        if self.has_relays() {
            // Each event gets a callback at most twice, so the list stays short.
            self.0.modes.relayed.push_unless(*table, |_| false);
            return Ok(());
        }
        // SAFETY: the caller vouches for the callbacks.
        unsafe { self.install_callbacks(table) }
    }

    /// # Safety
    /// As for `set_callbacks`.
    unsafe fn install_callbacks(&self, table: &EventCallbacks) -> Result<()> {
        let size = size_of::<EventCallbacks>() as sys::jint;
        // SAFETY: the size is the table's, and the JVM copies as much of it as it knows.
        unsafe { call!(self, SetEventCallbacks, ptr::from_ref(table).cast(), size) }
    }

    /// Gives the JVM a relay for each event but those that the exported agent has `handled`, and turns `ObjectFree` on for good.
    ///
    /// # Safety
    /// `table` has the environment's callbacks, and nobody else changes them during the call.
    pub(crate) unsafe fn start_relays(
        &self,
        table: &EventCallbacks,
        handled: EventMask,
        fill: FillRelays,
    ) -> Result<()> {
        let mut last = *table;
        fill(&mut last, handled.without(EventMask::of(EventId::OBJECT_FREE)));
        register(self);
        self.0.modes.relayed.push_unless(*table, |_| false);
        // SAFETY: the relays find the environment in the registry, where it stays.
        unsafe {
            self.install_callbacks(&last)?;
            call!(
                self,
                SetEventNotificationMode,
                sys::JVMTI_ENABLE,
                EventId::OBJECT_FREE.as_raw(),
                ptr::null_mut()
            )
        }
    }
}
