//! A listener together with the state of its handlers.

use super::delivery::{Delivery, Path};
use super::handlers::Handlers;
use crate::notification::subscribers::{send_to_receivers, was_subscribed};
use crate::{Event, Listener, Result};

/// A loaded agent, which is never freed since nothing waits for running callbacks; or a subscribed listener.
#[derive(Debug)]
pub(crate) struct Instance<A> {
    pub(crate) agent: A,
    pub(crate) handlers: Handlers,
}

impl<A: Listener> Instance<A> {
    /// Gives `event` to the handlers that `path` admits. Only [`Path::Fallible`] returns an error.
    #[inline(always)]
    pub(crate) fn deliver<E: Event>(&self, event: &E, path: Path) -> Result<()> {
        let mut delivery = Delivery::new(event, &self.handlers, path);
        self.agent.dispatch(&mut delivery);
        delivery.finish()
    }

    /// As `deliver`, and then to the subscriptions.
    #[inline(always)]
    pub(crate) fn deliver_to_all<E: Event>(&self, event: &E, path: Path) -> Result<()> {
        self.deliver(event, path)?;
        if was_subscribed(&self.handlers.jvmti, E::ID) {
            send_to_receivers(&self.handlers.jvmti, event);
        }
        Ok(())
    }
}
