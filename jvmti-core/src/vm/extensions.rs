//! Vendors' events, which have no slot in the callback table.

use super::dispatch::EXTENSIONS;
use super::{EnvironmentId, EventHandler, ExtensionEvent, Hooks, Owner, Status, Target, code};
use crate::{ErrorCode, EventId, sys};

/// An environment's callback for each of the spec's extension events.
pub(super) type ExtensionCallbacks = [Option<sys::jvmtiExtensionEvent>; EXTENSIONS.len()];

impl<O: Owner> EventHandler<O> {
    /// GetExtensionEvents: those of the spec that the owner [posts](Owner::posts_extension_event).
    pub fn extension_events(&self) -> impl Iterator<Item = &'static ExtensionEvent> {
        EXTENSIONS.iter().filter(|extension| self.owner.posts_extension_event(extension.event))
    }

    /// SetExtensionEventCallback: sets the callback and enables the event for all threads, or with `None` clears the
    /// one and disables the other. `set_event_notification_mode` takes the event too.
    ///
    /// # Safety
    /// The callback takes the event's parameters, and is fit to be called with this environment for as long as the
    /// handler dispatches.
    pub unsafe fn set_extension_event_callback(
        &self,
        env: EnvironmentId,
        event: EventId,
        callback: Option<sys::jvmtiExtensionEvent>,
    ) -> Status {
        let before = self.client(env)?.extensions;
        let index = EXTENSIONS.iter().position(|extension| extension.event == event);
        let index = index.filter(|_| self.owner.posts_extension_event(event));
        let index = index.ok_or(ErrorCode::ILLEGAL_ARGUMENT)?;
        if callback.is_some() {
            event.info().map_or(Ok(()), |info| self.require(env, info.required))?;
        }
        self.update(env, |client| client.extensions[index] = callback)?;
        let switched = self.router.set(env.0, event, Target::Global, callback.is_some(), &Hooks(self));
        switched
            .map_err(code)
            .inspect_err(|_| _ = self.update(env, |client| client.extensions[index] = before[index]))
    }
}
