//! A loaded agent, and the turns of its life.

use jvmti_core::__private::Context;

use crate::delivery::{Delivery, Path};
use crate::events::{AgentUnload, Reattach, VmInit, VmLive};
use crate::handlers::Handlers;
use crate::{Error, Event, Listener, Options, Result, replay, warm_up};

/// A loaded agent. It is never freed, since nothing waits for running callbacks.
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

    /// Says that the JVM is live, and then replays what came before. At start-up nothing can fail the load any more.
    pub(crate) fn go_live(&'static self, init: Option<&VmInit>) -> Result<()> {
        // It is a precaution, and the agent works without it.
        let _ = warm_up::run(&self.handlers);
        let is_attach = init.is_none();
        let event = VmLive { jvmti: &self.handlers.jvmti, is_attach };
        self.deliver(&event, if is_attach { Path::Fallible } else { Path::Careful })?;
        replay::run(self, init.map(VmInit::thread))
    }

    pub(crate) fn reattach(&'static self, options: &[u8]) -> Result<()> {
        if !self.handlers.has_admitted(Reattach::ID) {
            return Err(Error::msg("it is already running in this JVM, and has no handler for `Reattach`"));
        }
        if !self.handlers.has_active(Reattach::ID) {
            return Err(Error::msg("its handler for `Reattach` is switched off after a panic"));
        }
        let event = Reattach { jvmti: &self.handlers.jvmti, options: Options::from_bytes(options)? };
        self.deliver(&event, Path::Fallible)?;
        event.options.finish()
    }

    pub(crate) fn unload(&self) {
        let _no_jni = Context::NoJni.enter();
        // The careful path reports for itself.
        let _ = self.deliver(&AgentUnload(()), Path::Careful);
    }
}
