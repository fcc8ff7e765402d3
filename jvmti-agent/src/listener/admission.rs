//! Which of a listener's handlers this JVM can serve.

use super::plan::{HandlerInfo, HandlerSet};
use crate::env::slow_path;
use crate::notification::check_available;
use crate::{Capabilities, Error, EventId, EventMask, Jvmti, Result};

/// The events that every agent gets, to follow the JVM's life.
pub(crate) const LIFE_EVENTS: EventMask =
    EventMask::of(EventId::VM_INIT).union(EventMask::of(EventId::VM_DEATH));

/// The events that every agent has a callback for. A thread's end releases its state.
pub(crate) const OWN_EVENTS: EventMask =
    LIFE_EVENTS.union(EventMask::of(EventId::THREAD_END)).union(EventMask::of(EventId::VIRTUAL_THREAD_END));

/// Takes the handlers' capabilities, and strikes off those that are skipped, or optional and impossible.
pub(crate) fn admit(jvmti: &Jvmti, handler_set: &mut HandlerSet, skipped: EventMask) -> Result<()> {
    let mut held = Capabilities::NONE;
    for (handler, is_on) in handler_set.0.iter_mut().filter(|(_, is_present)| *is_present) {
        let event = handler.event;
        if skipped.contains(event.id()) {
            *is_on = false;
            continue;
        }
        let admitted = check_available(jvmti, event).and_then(|()| {
            if held.contains(event.capabilities()) {
                Ok(())
            } else {
                jvmti.add_capabilities(event.capabilities())
            }
        });
        match admitted {
            Ok(()) => held |= event.capabilities(),
            Err(_) if handler.optional => *is_on = false,
            Err(error) => return Err(blame(handler, error)),
        }
    }
    // These events are delivered whether or not a handler wants them, so one that is off must be seen to be.
    let struck_off = handler_set.0.iter().filter(|(_, is_on)| !is_on).map(|(handler, _)| handler.event.id());
    slow_path::require(struck_off.filter(|&event| OWN_EVENTS.contains(event)).collect());
    Ok(())
}

pub(crate) fn blame(handler: &HandlerInfo, error: Error) -> Error {
    error.context(format_args!("handler `{}` cannot get {}", handler.name, handler.event.name()))
}
