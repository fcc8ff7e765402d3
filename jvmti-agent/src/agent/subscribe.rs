//! `Subscribe`, which joins subscriptions and instrumentation.

use std::sync::{Arc, Mutex};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;

use crate::env::detaching::Stage;
use crate::env::state::{EnvState, env_state};
use crate::instrumentation::Methods;
use crate::instrumentation::selected::{NO_METHOD_HANDLER, Selected};
use crate::listener::instance::Instance;
use crate::listener::plan::HandlerSet;
use crate::notification::subscribers::unrestricted;
use crate::report::report;
use crate::subscriptions::{self, IntoListener, Stop, Subscription, subscribe_thread, worker};
use crate::syntax::sampling::Sampling;
use crate::{Error, Jvmti, Listener, RestrictedJvmti, Result};

/// Adds listeners at run time, to a [`Jvmti`] or a [`RestrictedJvmti`].
///
/// The first subscriber of an event turns it on in the JVM, and the last to leave turns it off, unless the agent has
/// a handler for it. Subscribers get an event after the agent's handlers, in the order in which they subscribed.
///
/// Subscribing takes the events' capabilities, and keeps them. Those that the JVM grants only at start-up, such as
/// `MethodEntry`'s, must be added in `Agent::load`.
///
/// - Changes to an event, such as new class bytes, chain in that order. An event that is being delivered does not
///   reach a listener that subscribes meanwhile.
/// - A thread of Rust's own is attached for the call, which the JVM reports as a thread's start and end.
/// - A listener that subscribes to a live JVM gets `VmLive`, and then its `replay`, before `subscribe` returns. If
///   its `VmLive` handler fails, so does `subscribe`. A subscription that fails leaves none of its events on.
/// - A closure's error is reported with the place where it was subscribed. After a panic the handler is off, but its
///   event stays on until the subscription is dropped.
pub trait Subscribe: sealed::Sealed {
    /// Subscribes for all threads. A `manual` handler is on while it is subscribed.
    ///
    /// In an event without JNI, this is done a moment later by another thread, which prints any failure. So it is
    /// between `Agent::load` and `VmInit`, when the JVM lets no event be switched.
    #[track_caller]
    fn subscribe<Kind>(&self, listener: impl IntoListener<Kind>) -> Result<Subscription> {
        subscribe(self.environment(), listener.into_listener(), None, None)
    }

    /// As [`subscribe`](Self::subscribe), and gives `methods` to each handler for [`MethodEntered`] and its kin that
    /// has no pattern of its own. When the last listener of a method leaves, the method gets its own code back.
    ///
    /// The methods are woven when this returns. Only while its thread loads or links a class, as in `ClassPrepare`, does
    /// it wait no more than a second for another thread's weaving. Its own then follows shortly, on another thread.
    ///
    /// [`MethodEntered`]: crate::events::MethodEntered
    #[track_caller]
    fn subscribe_methods<Kind>(
        &self,
        methods: Methods,
        listener: impl IntoListener<Kind>,
    ) -> Result<Subscription> {
        subscribe(self.environment(), listener.into_listener(), Some(methods), None)
    }

    /// As [`subscribe`](Self::subscribe), and gives `sampling` to each handler for [`StackSampled`] that has no `cpu` or
    /// `wall` of its own. Dropping the subscription delivers the last samples, and waits up to two seconds for that.
    ///
    /// [`StackSampled`]: crate::events::StackSampled
    #[cfg(feature = "sampling")]
    #[track_caller]
    fn subscribe_samples<Kind>(
        &self,
        sampling: Sampling,
        listener: impl IntoListener<Kind>,
    ) -> Result<Subscription> {
        subscribe(self.environment(), listener.into_listener(), None, Some(sampling))
    }

    /// As [`subscribe_samples`](Self::subscribe_samples) and [`subscribe_thread`](Self::subscribe_thread), for one
    /// platform thread.
    #[cfg(feature = "sampling")]
    #[track_caller]
    fn subscribe_thread_samples<Kind>(
        &self,
        thread: &JThread<'_>,
        sampling: Sampling,
        listener: impl IntoListener<Kind>,
    ) -> Result<Subscription> {
        subscribe_one(self.environment(), thread, listener.into_listener(), Some(sampling))
    }

    /// Subscribes for one platform or virtual thread, until it ends. The listener is then dropped, even if the
    /// subscription is kept. The other threads are not slowed.
    ///
    /// It is an error for an event that the JVM sends for all threads or none, in an event without JNI, and before
    /// `VmInit`.
    ///
    /// It is also an error for a thread that has ended. From the first call on, the JVM tells the agent of every
    /// thread's end.
    ///
    /// ```
    /// use jvmti_agent::prelude::*;
    ///
    /// struct Waits(String);
    ///
    /// #[jvmti_listener]
    /// impl Waits {
    ///     #[jvmti_event]
    ///     fn waits(&self, _: &MonitorWait) {
    ///         println!("{} waits", self.0);
    ///     }
    /// }
    ///
    /// #[jvmti_event]
    /// fn started(event: &ThreadStart) -> Result<()> {
    ///     let name = event.jvmti().thread_name(event.thread())?;
    ///     if name.starts_with("worker") {
    ///         event.jvmti().subscribe_thread(event.thread(), Waits(name))?.keep();
    ///     }
    ///     Ok(())
    /// }
    /// ```
    #[track_caller]
    fn subscribe_thread<Kind>(
        &self,
        thread: &JThread<'_>,
        listener: impl IntoListener<Kind>,
    ) -> Result<Subscription> {
        subscribe_one(self.environment(), thread, listener.into_listener(), None)
    }
}

fn subscribe<L: Listener + Send + Sync>(
    jvmti: &Jvmti,
    listener: L,
    methods: Option<Methods>,
    sampling: Option<Sampling>,
) -> Result<Subscription> {
    if methods.is_some() && !const { L::PLAN.has_instrumentation() } {
        return Err(Error::msg(NO_METHOD_HANDLER));
    }
    subscriptions::subscribe(jvmti, listener, move |instance, handler_set| {
        instance.handlers.jvmti.refuse_from(Stage::Undoing)?;
        let stop_samplers = start_samplers(instance, handler_set, sampling, None)?;
        // As a constant, the condition links instrumentation only where there are such handlers.
        if const { L::PLAN.has_instrumentation() }
            && let Some(selected) =
                Selected::start(Arc::clone(instance), handler_set, &|_| methods.as_ref(), false)?
        {
            let (jvmti, coverage) = (instance.handlers.jvmti.clone(), selected.coverage());
            let stop = move || {
                drop(stop_samplers);
                stop_instrumentation(&jvmti, selected);
            };
            return Ok(Some((Box::new(stop), Some(coverage))));
        }
        Ok(stop_samplers.map(|stop| (stop, None)))
    })
}

fn subscribe_one<L: Listener + Send + Sync>(
    jvmti: &Jvmti,
    thread: &JThread<'_>,
    listener: L,
    sampling: Option<Sampling>,
) -> Result<Subscription> {
    subscribe_thread(jvmti, thread, listener, |instance, handler_set| {
        Ok(start_samplers(instance, handler_set, sampling, Some(thread))?.map(|stop| (stop, None)))
    })
}

/// Calling or dropping the result stops them.
#[allow(unused_variables, reason = "without the feature there is nothing to start")]
fn start_samplers<L: Listener + Send + Sync>(
    instance: &Arc<Instance<L>>,
    handler_set: &HandlerSet,
    sampling: Option<Sampling>,
    only: Option<&JThread<'_>>,
) -> Result<Option<Stop>> {
    #[cfg(feature = "sampling")]
    if const { L::PLAN.handles(crate::EventId::STACK_SAMPLED) } {
        let samplers = crate::sampling::Samplers::start(Arc::clone(instance), handler_set, sampling, only)?;
        return Ok(Some(Box::new(move || drop(samplers))));
    }
    sampling.map_or(Ok(None), |_| Err(Error::msg("the listener has no handler for `StackSampled`")))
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
