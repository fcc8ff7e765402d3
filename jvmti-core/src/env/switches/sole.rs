//! The usual case of a subscription: an event has one receiver, of the type that its callback was compiled for.
//!
//! That callback calls the receiver inline, without the route or a virtual call.

use std::any::{Any, TypeId};
use std::ptr;
use std::sync::Arc;

use super::Payload;
use crate::mask::CAPACITY;
use crate::routing::{Router, Subscriber};
use crate::snapshots::Snapshots;
use crate::sorted::SortedMap;
use crate::{EventId, EventMask, Jvmti};

#[derive(Default)]
pub(super) struct SoleReceivers(Snapshots<Subscriber<Payload>, CAPACITY>);

impl SoleReceivers {
    /// Call it after each change of the router, as its only writer.
    pub(super) fn refresh(&self, router: &Router<Payload>, compiled_for: &SortedMap<EventId, TypeId>) {
        for (event, &expected) in compiled_for.iter() {
            let is_expected = |only: &Arc<Subscriber<Payload>>| {
                only.payload.as_deref().is_some_and(|receiver| (receiver as &dyn Any).type_id() == expected)
            };
            self.0.set(EventMask::index(event), router.only(event).filter(is_expected));
        }
    }
}

/// Lends `f` the only receiver of `event`, or else calls `otherwise`, which must use `send_to_receivers`.
///
/// # Safety
/// `R` is the one type that `Trampolines::compiled_for` ever has for `event` in this environment.
#[inline(always)]
pub unsafe fn with_sole_receiver<R>(
    jvmti: &Jvmti,
    event: EventId,
    f: impl FnOnce(&R),
    otherwise: impl FnOnce(),
) {
    let lend = |only: &Subscriber<Payload>| {
        // SAFETY: `refresh` stores only receivers of the type in `compiled_for`, which is `R`.
        f(unsafe { &*ptr::from_ref(only.payload.as_deref().unwrap_unchecked()).cast() });
    };
    jvmti.0.switches.sole.0.with_or_else(EventMask::index(event), lend, otherwise);
}
