//! A loaded agent, and the turns of its life.

use super::delivery::{Delivery, Path};
use super::handlers::Handlers;
use super::replay;
use crate::env::thread_flags::Context;
use crate::events::{AgentUnload, Reattach, VmLive};
use crate::notification::subscribers::{is_on, send_to_receivers, was_subscribed};
use crate::subscriptions::deferred;
use crate::{Error, Event, Listener, Options, Result};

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

    /// Tells the agent, and then its subscriptions, that the JVM is live. At start-up nothing can fail the load any more.
    pub(crate) fn announce_live(&self, is_attach: bool) -> Result<()> {
        deferred::release(&self.handlers.jvmti);
        let event = VmLive { jvmti: self.handlers.jvmti.clone(), is_attach };
        self.go_live(&event, if is_attach { Path::Fallible } else { Path::Careful })?;
        if was_subscribed(&self.handlers.jvmti, VmLive::ID) {
            send_to_receivers(&self.handlers.jvmti, &event);
        }
        Ok(())
    }

    /// Delivers `event` and replays what came before, the first time.
    pub(crate) fn go_live(&self, event: &VmLive, path: Path) -> Result<()> {
        if !self.handlers.begin_life() {
            return Ok(());
        }
        self.deliver(event, path)?;
        replay::run(self, event.is_attach)
    }

    pub(crate) fn reattach(&self, options: &[u8]) -> Result<()> {
        let jvmti = &self.handlers.jvmti;
        let is_subscribed = is_on(jvmti, Reattach::ID);
        if !is_subscribed && !self.handlers.has_admitted(Reattach::ID) {
            return Err(Error::msg("it is already running in this JVM, and has no handler for `Reattach`"));
        }
        if !is_subscribed && !self.handlers.has_active(Reattach::ID) {
            return Err(Error::msg("its handler for `Reattach` is switched off after a panic"));
        }
        let event = Reattach { jvmti: jvmti.clone(), options: Options::from_bytes(options)? };
        self.deliver_to_all(&event, Path::Fallible)?;
        event.options.finish()
    }

    pub(crate) fn unload(&self) {
        let _no_jni = Context::NoJni.enter();
        // The careful path reports for itself.
        let _ = self.deliver_to_all(&AgentUnload(()), Path::Careful);
    }
}
