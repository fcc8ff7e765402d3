//! What an environment keeps for `notification`: who has which event on, and the JVM's callbacks.

use std::any::Any;
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, OnceLock};

use jvmti_core::__private::{AtomicMask, Router, SubscriberId};
use jvmti_core::{EventCallbacks, RawEvent};

use super::growing::GrowingList;
use super::known_threads::KnownThreads;
use super::relays::{FillRelays, fill_relays};
use crate::{EventId, EventMask, Jvmti, Result, sys};

/// A listener of any type.
pub(crate) trait Receiver: Any + Send + Sync {
    /// Takes an event. A checked downcast would add a seventh to the cost of delivery.
    ///
    /// # Safety
    /// `event` is a reference to the event type whose id is `id`.
    unsafe fn receive(&self, id: EventId, event: *const ());

    /// The one thread that it listened to has ended. It is removed, and kept until `drop_receivers`.
    fn thread_ended(&self);

    /// Stops its handlers that follow methods.
    fn stop_methods(&self);

    /// Gives it no more events, although it is not yet removed.
    fn cancel(&self);
}

/// The subscribers that [`NotificationModes`] names have none.
pub(crate) type Payload = Option<Box<dyn Receiver>>;

/// Where a `manual` handler is on.
pub(crate) struct ManualSwitch {
    pub(crate) id: SubscriberId,
    pub(crate) is_global: AtomicBool,
}

pub(crate) type EarlySwitch = Box<dyn FnOnce() -> Result<()> + Send>;

pub(crate) struct NotificationModes {
    pub(crate) router: Router<Payload>,
    /// Plain handlers, and this crate's own needs.
    pub(crate) always: SubscriberId,
    pub(crate) mounts: SubscriberId,
    pub(crate) thread_ends: SubscriberId,
    /// By the index of the handler. They are unknown during `Agent::load`.
    pub(crate) manual: OnceLock<Box<[Option<ManualSwitch>]>>,
    /// What was switched before they were known.
    pub(crate) early_switches: Mutex<Vec<EarlySwitch>>,
    /// The events that have ever had a subscription.
    pub(crate) subscribed: AtomicMask,
    pub(crate) threads: KnownThreads,
    /// What a thread's end must do. The first switch for a single thread sets it, so only such an agent links it.
    pub(crate) forget_masks: OnceLock<fn(&Jvmti, sys::jthread) -> Result<()>>,
    /// Once there are relays, they call the last of these.
    pub(crate) relayed: GrowingList<EventCallbacks>,
    /// Held over every change, and so over calls into the JVM. A restricted event never takes it.
    pub(crate) installed: Mutex<Installed>,
}

impl Default for NotificationModes {
    fn default() -> Self {
        let router = Router::default();
        Self {
            always: router.add(None),
            mounts: router.add(None),
            thread_ends: router.add(None),
            router,
            manual: OnceLock::new(),
            early_switches: Mutex::default(),
            subscribed: AtomicMask::new(),
            threads: KnownThreads::default(),
            forget_masks: OnceLock::new(),
            relayed: GrowingList::new(),
            installed: Mutex::default(),
        }
    }
}

/// What is kept for Java threads, for as long as their ends are watched.
#[derive(Default)]
pub(crate) struct ThreadRecords {
    pub(crate) are_ends_watched: AtomicBool,
    /// How often all were freed. It changes under the lock, and only while there is no user.
    pub(crate) generation: AtomicUsize,
    /// Never held over a call to the JVM.
    pub(crate) kept: Mutex<KeptRecords>,
}

#[derive(Default)]
pub(crate) struct KeptRecords {
    /// The `PerThread`s.
    pub(crate) users: usize,
    pub(crate) is_for_good: bool,
    /// Whoever removes one frees it.
    pub(crate) addresses: HashSet<usize>,
}

/// The callbacks of an environment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Callbacks {
    /// Those of the standard events.
    pub table: EventCallbacks,
    /// For each extension event, the address of one for each of its signatures in the spec.
    extensions: Vec<(EventId, Vec<usize>)>,
    /// The events whose callback is the exported agent's. The others' serve subscriptions alone.
    pub handled: EventMask,
    /// The events that have been prepared for subscriptions.
    pub subscribed: EventMask,
    /// It is set with the callback of `ObjectFree`, so that an agent without one does not link the relays.
    pub fill_relays: Option<FillRelays>,
}

impl Callbacks {
    pub(crate) fn set<E: RawEvent>(&mut self, callback: E::Callback) {
        self.table.set::<E>(Some(callback));
        if const { matches!(E::ID, EventId::OBJECT_FREE) } {
            self.fill_relays = Some(fill_relays);
        }
    }

    pub(crate) fn set_extension(&mut self, event: EventId, addresses: Vec<usize>) {
        self.extensions.retain(|(other, _)| *other != event);
        self.extensions.push((event, addresses));
    }

    pub(crate) fn extension(&self, event: EventId, signature: usize) -> Option<usize> {
        self.extensions.iter().find(|(other, _)| *other == event).map(|(_, addresses)| addresses[signature])
    }
}

#[derive(Default)]
pub(crate) struct Installed {
    pub(crate) trampolines: Callbacks,
    /// Whether SingleStep is to be enabled at VMInit.
    pub(crate) steps_deferred: bool,
    /// Whether ObjectFree has been turned on behind relays, and so stays on.
    pub(crate) frees_for_good: bool,
}
