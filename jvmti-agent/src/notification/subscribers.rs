//! The router's subscribers that are listeners.

use jni::objects::JThread;

use crate::env::notification_state::Receiver;
use crate::env::state::EnvState;
use crate::env::thread_flags::ThreadFlag;
use crate::{Event, EventId, EventInfo, Jvmti, Phase, RestrictedJvmti, Result, sys};

pub(crate) use jvmti_core::__private::SubscriberId;
use jvmti_core::__private::Target;
use jvmti_core::__private::panics;

/// Whether this thread can subscribe and unsubscribe now, and run any destructor.
pub(crate) fn can_subscribe_here(jvmti: &Jvmti) -> bool {
    // Between the load and the live phase, the JVM refuses to switch events.
    let is_too_early = || {
        jvmti.env_state() == EnvState::Starting && !jvmti.phase().is_ok_and(|phase| phase == Phase::ONLOAD)
    };
    Jvmti::can_update_modes() && !ThreadFlag::NoJni.is_current() && !is_too_early()
}

/// Adds a receiver that gets nothing yet.
pub(crate) fn add_receiver(jvmti: &Jvmti, receiver: Box<dyn Receiver>) -> SubscriberId {
    jvmti.0.modes.router.add(Some(receiver))
}

/// Lends each receiver, with no lock held.
pub(crate) fn for_each_receiver(jvmti: &Jvmti, f: &dyn Fn(&dyn Receiver)) {
    let router = &jvmti.0.modes.router;
    for subscriber in router.ids().into_iter().filter_map(|id| router.get(id).ok()) {
        subscriber.payload.as_deref().into_iter().for_each(f);
    }
}

pub(crate) fn has_receivers(jvmti: &Jvmti) -> bool {
    let has_any = std::cell::Cell::new(false);
    for_each_receiver(jvmti, &|_| has_any.set(true));
    has_any.get()
}

/// Sends `event` to a receiver from now on.
pub(crate) fn route_to(
    jvmti: &Jvmti,
    id: SubscriberId,
    event: &EventInfo,
    thread: Option<&JThread<'_>>,
) -> Result<()> {
    jvmti.0.modes.subscribed.set(event.id(), true);
    jvmti.update_modes_for(thread, &|sources, target| {
        let target = if event.is_synthetic() { Target::Global } else { target };
        jvmti.while_frames_stay(event.id(), thread, &|| jvmti.switch(sources, id, event.id(), target, true))
    })
}

/// Stops all of a receiver's events. It is kept until `drop_receivers`.
pub(crate) fn remove_receiver(jvmti: &Jvmti, id: SubscriberId) -> Result<()> {
    let modes = &jvmti.0.modes;
    jvmti.update_modes(&mut |sources| {
        for thread in modes.router.remove(id, sources)? {
            if !modes.router.has_masks(thread) {
                modes.threads.remove(thread);
            }
        }
        Ok(())
    })
}

/// Drops one removed receiver, or all, unless a dispatch still has it. Says whether any is left for later.
pub(crate) fn drop_receivers(jvmti: &Jvmti, only: Option<SubscriberId>) -> bool {
    let (free, is_any_left) = jvmti.0.modes.router.collect(|id| only.is_none_or(|only| id == only));
    for receiver in free {
        panics::catch_drop("a subscribed listener's destructor", || drop(receiver));
    }
    is_any_left
}

/// Whether `event` has ever had a subscription.
#[inline(always)]
pub(crate) fn was_subscribed(jvmti: &Jvmti, event: EventId) -> bool {
    jvmti.0.modes.subscribed.load().contains(event)
}

/// Whether anything has `event` on now.
pub(crate) fn is_on(jvmti: &Jvmti, event: EventId) -> bool {
    jvmti.0.modes.router.anywhere().contains(event)
}

/// Gives `event` to its receivers, in the order in which they were added.
#[inline(always)]
pub(crate) fn send_to_receivers<E: Event>(jvmti: &Jvmti, event: &E) {
    // Only the events that running code causes are frequent enough for a copy of their own.
    let send = if const { E::INFO.is_suppressed_on_reentry() } { send_inline } else { send_out_of_line };
    // SAFETY: `Event` is sealed, and each of its types has an id of its own.
    unsafe { send(jvmti, E::ID, &|| event.raw_thread(), std::ptr::from_ref(event).cast()) }
}

/// # Safety
/// As for `send_inline`.
unsafe fn send_out_of_line(jvmti: &Jvmti, id: EventId, thread: &dyn Fn() -> sys::jthread, event: *const ()) {
    // SAFETY: the caller vouches for the arguments.
    unsafe { send_inline(jvmti, id, thread, event) }
}

/// # Safety
/// `event` is a reference to the event type whose id is `id`, and `thread` gives its thread or null.
#[inline(always)]
unsafe fn send_inline(jvmti: &Jvmti, id: EventId, thread: &dyn Fn() -> sys::jthread, event: *const ()) {
    jvmti.0.modes.router.for_each(
        id,
        move || jvmti.0.modes.threads.of_event(jvmti, thread()),
        move |subscriber| {
            if let Some(receiver) = &subscriber.payload {
                // SAFETY: the caller vouches for `event`.
                unsafe { receiver.receive(id, event) };
            }
        },
    );
}

/// The environment behind a restricted view.
pub(crate) fn unrestricted(jvmti: &RestrictedJvmti) -> &Jvmti {
    &jvmti.0
}
