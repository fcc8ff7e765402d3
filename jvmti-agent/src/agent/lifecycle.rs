//! The turns of the exported agent's life.

use jvmti_core::__private::IgnorePoison;

use crate::env::detaching::Stage;
use crate::env::thread_flags::ThreadFlag;
use crate::events::{AgentUnload, Reattach, VmLive};
use crate::listener::delivery::Path;
use crate::listener::instance::Instance;
use crate::notification::subscribers::{is_on, send_to_receivers, was_subscribed};
use crate::subscriptions::deferred;
use crate::{Error, Event, Listener, Options, Result};

impl<A: Listener> Instance<A> {
    /// Tells the agent, and then its subscriptions, that the JVM is live. At start-up nothing can fail the load any more.
    pub(crate) fn announce_live(&self, is_attach: bool) -> Result<()> {
        deferred::release(&self.handlers.jvmti);
        let event = VmLive { jvmti: self.handlers.jvmti.clone(), is_attach };
        self.go_live(&event, if is_attach { Path::Fallible } else { Path::Slow })?;
        if was_subscribed(&self.handlers.jvmti, VmLive::ID) {
            send_to_receivers(&self.handlers.jvmti, &event);
        }
        Ok(())
    }

    /// A detach that a handler asks for is done when this returns.
    pub(crate) fn reattach(&self, options: &[u8]) -> Result<()> {
        let outcome = self.take_command(options);
        outcome.and(super::detach::finish(&self.handlers.jvmti))
    }

    fn take_command(&self, options: &[u8]) -> Result<()> {
        let jvmti = &self.handlers.jvmti;
        let _turn = jvmti.0.detaching.turn.lock().ignore_poison();
        jvmti.refuse_from(Stage::Undoing)?;
        let is_subscribed = is_on(jvmti, Reattach::ID);
        if !is_subscribed && !self.handlers.has_admitted(Reattach::ID) {
            return Err(Error::msg("it is already running in this JVM, and has no handler for `Reattach`"));
        }
        if !is_subscribed && !self.handlers.has_active(Reattach::ID) {
            return Err(Error::msg("its handler for `Reattach` is switched off after a panic"));
        }
        let event = Reattach { jvmti: jvmti.clone(), options: Options::from_bytes(options)?.into() };
        self.deliver_to_all(&event, Path::Fallible)?;
        event.options.expect_others(false);
        event.options.finish()
    }

    pub(crate) fn unload(&self) {
        if !self.handlers.end_life() {
            return;
        }
        let _no_jni = ThreadFlag::NoJni.enter();
        // The slow path reports for itself.
        let _ = self.deliver_to_all(&AgentUnload(()), Path::Slow);
    }
}
