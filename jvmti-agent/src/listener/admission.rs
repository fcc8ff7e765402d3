//! Which of a listener's handlers this JVM can serve.

use std::sync::Arc;

use super::plan::{HandlerInfo, HandlerSet};
use crate::env::components::Origin;
use crate::env::slow_path;
use crate::notification::check_available;
use crate::{Error, EventId, EventMask, HandlerOff, Jvmti, Result};

/// The events that every agent gets, to follow the JVM's life.
pub(crate) const LIFE_EVENTS: EventMask =
    EventMask::of(EventId::VM_INIT).union(EventMask::of(EventId::VM_DEATH));

/// The events that every agent has a callback for. A thread's end releases its state.
pub(crate) const OWN_EVENTS: EventMask =
    LIFE_EVENTS.union(EventMask::of(EventId::THREAD_END)).union(EventMask::of(EventId::VIRTUAL_THREAD_END));

/// Takes each handler's capabilities for its `origin`, and strikes off those that are optional and impossible.
pub(crate) fn admit(
    jvmti: &Jvmti,
    handler_set: &mut HandlerSet,
    origin: &dyn Fn(usize) -> Origin,
) -> Result<Vec<Arc<HandlerOff>>> {
    let mut left_out = Vec::new();
    for (index, (handler, is_on)) in
        handler_set.0.iter_mut().enumerate().filter(|(_, (_, is_present))| *is_present)
    {
        let needed = handler.event.capabilities();
        let admitted = check_available(jvmti, handler.event).and_then(|()| {
            if needed.is_empty() { Ok(()) } else { jvmti.with_origin(origin(index)).add_capabilities(needed) }
        });
        match admitted {
            Ok(()) => {}
            Err(error) if handler.optional => {
                *is_on = false;
                let (name, cause) = (handler.to_string(), error.to_string());
                left_out.push(jvmti.list_as_off(HandlerOff { name, cause }));
            }
            Err(error) => return Err(blame(handler, error)),
        }
    }
    // These events are delivered whether or not a handler wants them, so one that is off must be seen to be.
    let struck_off = handler_set.0.iter().filter(|(_, is_on)| !is_on).map(|(handler, _)| handler.event.id());
    slow_path::require(struck_off.filter(|&event| OWN_EVENTS.contains(event)).collect());
    Ok(left_out)
}

pub(crate) fn blame(handler: &HandlerInfo, error: Error) -> Error {
    error.context(format_args!("handler `{handler}` cannot get {}", handler.event.name()))
}
