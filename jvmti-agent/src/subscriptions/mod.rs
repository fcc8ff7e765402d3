//! Listeners that come and go while the JVM runs.

pub(crate) mod capability_scope;
mod connect;
pub(crate) mod coverage;
pub(crate) mod deferred;
pub(crate) mod receiver;
mod trampolines;
pub(crate) mod worker;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;
use jvmti_core::__private::panics;

use self::connect::connect;
use self::coverage::Coverage;
use crate::env::state::{EnvState, env_state};
use crate::listener::instance::Instance;
use crate::listener::plan::HandlerSet;
use crate::notification::subscribers::{SubscriberId, can_subscribe_here, drop_receivers, remove_receiver};

pub use self::receiver::IntoListener;
use crate::env::components::Origin;
use crate::env::detaching::Stage;
use crate::report::report_failure;
use crate::{Error, Jvmti, Listener, Result};

/// Ends what a subscription has besides its events.
pub(crate) type Stop = Box<dyn FnOnce() + Send>;

/// A listener's handlers for methods and samples, once they have begun.
pub(crate) type Started = (Stop, Option<Box<dyn Coverage>>);

/// `start` begins the listener's handlers for methods, before its events are turned on.
pub(crate) fn subscribe<L: Listener + Send + Sync>(
    jvmti: &Jvmti,
    listener: L,
    start: impl FnOnce(&Arc<Instance<L>>, &HandlerSet) -> Result<Option<Started>> + Send + 'static,
) -> Result<Subscription> {
    connect_soon(jvmti, Box::new(move |ticket| connect(ticket, listener, None, start)))
}

/// Subscribes a listener that has no handler for methods, in the framework's name.
pub(crate) fn listen<Kind>(jvmti: &Jvmti, listener: impl IntoListener<Kind>) -> Result<Subscription> {
    let origin = if jvmti.1.owner().is_none() { jvmti.1 } else { Origin::FRAMEWORK };
    subscribe(&jvmti.with_origin(origin), listener.into_listener(), |_, _| Ok(None))
}

pub(crate) fn subscribe_thread<L: Listener + Send + Sync>(
    jvmti: &Jvmti,
    thread: &JThread<'_>,
    listener: L,
    start: impl FnOnce(&Arc<Instance<L>>, &HandlerSet) -> Result<Option<Started>>,
) -> Result<Subscription> {
    if !can_subscribe_here(jvmti) {
        return Err(Error::msg(
            "a subscription for one thread cannot begin in an event without JNI, or before `VmInit`",
        ));
    }
    if const { L::PLAN.has_instrumentation() } {
        return Err(Error::msg(
            "`MethodEntered` and its kin come from all threads; test `thread()` in the handler",
        ));
    }
    let subscription = Subscription::new(jvmti);
    connect(&subscription.ticket, listener, Some(thread), start).map(|()| subscription)
}

type Connect = Box<dyn FnOnce(&Arc<Ticket>) -> Result<()> + Send>;

/// Connects at once if this thread can, and otherwise leaves that to another.
fn connect_soon(jvmti: &Jvmti, connect: Connect) -> Result<Subscription> {
    let subscription = Subscription::new(jvmti);
    if can_subscribe_here(jvmti) {
        return connect(&subscription.ticket).map(|()| subscription);
    }
    let ticket = Arc::clone(&subscription.ticket);
    deferred::run(jvmti, move || {
        let connected = panics::catch("it", || connect(&ticket));
        if let (Err(error), EnvState::Starting | EnvState::Live) = (connected, env_state(&ticket.jvmti)) {
            // One that is dropped while it is being made fails for that reason.
            if !ticket.is_cancelled.load(Relaxed) && !ticket.jvmti.has_reached(Stage::Undoing) {
                report_failure(format_args!("a deferred subscription failed: {error}"));
            }
            ticket.disconnect();
        }
    });
    Ok(subscription)
}

/// A subscribed listener. Dropping this unsubscribes it, which is safe anywhere, its own handlers included.
///
/// Events that are on their way may still reach the listener. It is dropped when the last of them is done: at once
/// if there is none, and otherwise by a thread that is not the application's.
///
/// That thread is not attached to the JVM, so a destructor that needs JNI calls [`Jvmti::with_jni`]. Where
/// subscribing would be left to another thread, so is unsubscribing, but the listener gets no new event meanwhile.
#[derive(Debug)]
#[must_use = "dropping a subscription ends it; call `keep` to let it last"]
pub struct Subscription {
    ticket: Arc<Ticket>,
    is_kept: bool,
}

struct Ticket {
    jvmti: Jvmti,
    /// Unset while the subscription is deferred.
    id: OnceLock<SubscriberId>,
    /// Silences the listener until a deferred removal is done.
    is_cancelled: AtomicBool,
    /// Stops the handlers that follow methods.
    stop_instrumentation: Mutex<Option<Stop>>,
    coverage: OnceLock<Box<dyn Coverage>>,
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("id", &self.id).finish_non_exhaustive()
    }
}

impl Subscription {
    fn new(jvmti: &Jvmti) -> Self {
        let ticket = Ticket {
            jvmti: jvmti.clone(),
            id: OnceLock::new(),
            is_cancelled: false.into(),
            stop_instrumentation: Mutex::default(),
            coverage: OnceLock::new(),
        };
        Self { ticket: Arc::new(ticket), is_kept: false }
    }

    /// Leaves the listener subscribed, and in memory, for as long as the JVM or the subscription's thread runs.
    pub fn keep(mut self) {
        self.is_kept = true;
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let Self { ticket, is_kept: false } = self else { return };
        ticket.is_cancelled.store(true, Relaxed);
        // A lone ticket without an id is one whose subscription failed before it began.
        if can_subscribe_here(&ticket.jvmti) && (ticket.id.get().is_some() || Arc::strong_count(ticket) == 1)
        {
            return ticket.disconnect();
        }
        let later = Arc::clone(ticket);
        deferred::run(&ticket.jvmti, move || later.disconnect());
    }
}

impl Ticket {
    fn disconnect(&self) {
        let Some(&id) = self.id.get() else { return };
        self.stop_methods();
        // This fails if it was done already, or if the JVM is ending.
        if remove_receiver(&self.jvmti, id).is_err() {
            self.is_cancelled.store(true, Relaxed);
        }
        if drop_receivers(&self.jvmti, Some(id)) {
            self.drop_receivers_later();
        }
    }

    fn stop_methods(&self) {
        let _change = self.jvmti.count_change();
        let stop = self.stop_instrumentation.lock().ignore_poison().take();
        stop.into_iter().for_each(|stop| stop());
    }

    fn drop_receivers_later(&self) {
        let jvmti = self.jvmti.clone();
        worker::tidy(jvmti.as_raw().addr(), move || drop_receivers(&jvmti, None));
    }
}
