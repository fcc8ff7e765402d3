//! The turns of the exported agent's life.

use jvmti_core::__private::IgnorePoison;

use crate::env::detaching::Stage;
use crate::env::thread_flags::ThreadFlag;
use crate::events::{AgentUnload, Reattach, VmLive};
use crate::listener::delivery::Path;
use crate::listener::instance::Instance;
use crate::notification::subscribers::{is_on, send_to_receivers, was_subscribed};
use crate::subscriptions::deferred;
use crate::{Context, Error, Event, Listener, Options, Result};

const AGAIN: &str = "cannot attach again";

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
        let event = self.admit_command(options).context(AGAIN)?;
        // A handler's error is its answer to the command.
        self.deliver_to_all(&event, Path::Fallible)?;
        event.options.expect_others(false);
        event.options.finish().context(AGAIN)
    }

    fn admit_command(&self, options: &[u8]) -> Result<Reattach> {
        let jvmti = &self.handlers.jvmti;
        jvmti.refuse_from(Stage::Undoing)?;
        let is_subscribed = is_on(jvmti, Reattach::ID);
        if !is_subscribed && !self.handlers.has_admitted(Reattach::ID) {
            return Err(Error::msg("it is already running in this JVM, and has no handler for `Reattach`"));
        }
        if !is_subscribed && !self.handlers.has_active(Reattach::ID) {
            return Err(Error::msg("its handler for `Reattach` is switched off after a panic"));
        }
        Ok(Reattach { jvmti: jvmti.clone(), options: Options::from_bytes(options)?.into() })
    }

    #[cfg(unix)]
    pub(crate) fn announce_exit(&self) {
        if self.handlers.jvmti.env_state() == crate::env::state::EnvState::Live && self.handlers.end_life() {
            // SAFETY: the flag is a `bool`, and only an option sets it.
            let is_jvm_stuck =
                unsafe { self.handlers.jvmti.boolean_flag(c"ExitOnOutOfMemoryError") } == Some(true);
            // The JVM may have made the call itself, at a moment when it can take none.
            let _exiting = ThreadFlag::Exiting.enter();
            let _no_jni = ThreadFlag::NoJni.enter();
            let _restricted = ThreadFlag::Restricted.enter();
            // The slow path reports for itself.
            let _ = self.deliver_to_all(&crate::events::ProcessExit { is_jvm_stuck }, Path::Slow);
        }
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
