//! `Subscribe`, which joins subscriptions and instrumentation.

use std::sync::{Arc, Mutex};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use crate::env::detaching::Stage;
use crate::env::state::{EnvState, env_state};
use crate::instrumentation::Methods;
use crate::instrumentation::selected::{NO_METHOD_HANDLER, Selected};
use crate::notification::subscribers::unrestricted;
use crate::report::report;
use crate::subscriptions::{self, IntoListener, Subscription, subscribe_thread, worker};
use crate::{Error, Jvmti, Listener, RestrictedJvmti, Result};

/// Adds listeners at run time, to a [`Jvmti`] or a [`RestrictedJvmti`].
///
/// The first subscriber of an event turns it on in the JVM, and the last to leave turns it off, unless the agent has
/// a handler for it. Subscribers get an event after the agent's handlers, in the order in which they subscribed.
///
/// Subscribing takes the events' capabilities, and keeps them. Those that the JVM grants only at start-up, such as
/// `MethodEntry`'s, must be added in `Agent::load`.
pub trait Subscribe: sealed::Sealed {
    /// Subscribes for all threads. A `manual` handler is on while it is subscribed.
    ///
    /// In an event without JNI, this is done a moment later by another thread, which prints any failure. So it is
    /// between `Agent::load` and `VmInit`, when the JVM lets no event be switched.
    #[track_caller]
    fn subscribe<Kind>(&self, listener: impl IntoListener<Kind>) -> Result<Subscription> {
        subscribe(self.environment(), listener.into_listener(), None)
    }

    /// As [`subscribe`](Self::subscribe), and gives `methods` to each handler for [`MethodEntered`] and its kin that
    /// has no pattern of its own. When the last listener of a method leaves, the method gets its own code back.
    ///
    /// [`MethodEntered`]: crate::events::MethodEntered
    #[track_caller]
    fn subscribe_methods<Kind>(
        &self,
        methods: Methods,
        listener: impl IntoListener<Kind>,
    ) -> Result<Subscription> {
        subscribe(self.environment(), listener.into_listener(), Some(methods))
    }

    /// Subscribes for one platform or virtual thread, until it ends. The listener is then dropped, even if the
    /// subscription is kept. The other threads are not slowed.
    ///
    /// It is an error for an event that the JVM sends for all threads or none, in an event without JNI, and before
    /// `VmInit`.
    #[track_caller]
    fn subscribe_thread<Kind>(
        &self,
        thread: &JThread<'_>,
        listener: impl IntoListener<Kind>,
    ) -> Result<Subscription> {
        subscribe_thread(self.environment(), thread, listener.into_listener())
    }
}

fn subscribe<L: Listener + Send + Sync>(
    jvmti: &Jvmti,
    listener: L,
    methods: Option<Methods>,
) -> Result<Subscription> {
    if methods.is_some() && !const { L::PLAN.has_instrumentation() } {
        return Err(Error::msg(NO_METHOD_HANDLER));
    }
    subscriptions::subscribe(jvmti, listener, move |instance, handler_set| {
        instance.handlers.jvmti.refuse_from(Stage::Undoing)?;
        // As a constant, the condition links instrumentation only where there are such handlers.
        if const { L::PLAN.has_instrumentation() }
            && let Some(selected) =
                Selected::start(Arc::clone(instance), handler_set, &|_| methods.as_ref(), false)?
        {
            let jvmti = instance.handlers.jvmti.clone();
            let coverage = selected.coverage();
            return Ok(Some((Box::new(move || stop_instrumentation(&jvmti, selected)), coverage)));
        }
        Ok(None)
    })
}

fn stop_instrumentation(jvmti: &Jvmti, mut selected: Selected) {
    if let (Err(error), EnvState::Live) = (selected.stop(), env_state(jvmti)) {
        report(format_args!("the methods of a subscription were not restored: {error}"));
    }
    if selected.drop_idle() {
        let selected = Box::new(Mutex::new(selected));
        worker::tidy(std::ptr::from_ref(&*selected).addr(), move || {
            selected.lock().ignore_poison().drop_idle()
        });
    }
}

impl Subscribe for Jvmti {}

impl Subscribe for RestrictedJvmti {}

mod sealed {
    pub trait Sealed {
        fn environment(&self) -> &crate::Jvmti;
    }
}

impl sealed::Sealed for Jvmti {
    fn environment(&self) -> &Jvmti {
        self
    }
}

impl sealed::Sealed for RestrictedJvmti {
    fn environment(&self) -> &Jvmti {
        unrestricted(self)
    }
}
