//! A subscribed listener, with its type erased.

use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Ticket;
use crate::env::notification_state::Receiver;
use crate::env::slow_path;
use crate::events::{self, AgentUnload, Detach, ProcessExit, Reattach, VmLive};
use crate::listener::delivery::{Delivery, Outcome, Path};
use crate::listener::instance::Instance;
use crate::listener::plan::{HandlerInfo, Plan};
use crate::listener::tree::Tree;
use crate::{Event, EventId, Listener, for_each_event};

/// What can be subscribed: a [`Listener`], or a closure that takes one event by reference and returns nothing or
/// `Result<()>`. Either is `Send + Sync + 'static`. `Kind` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be subscribed",
    label = "not a listener, nor a closure that takes an event and returns nothing or `Result<()>`",
    note = "give a closure its parameter's type, as in `|event: &MethodEntry| ..`",
    note = "if its last expression has a value, put a `;` after that"
)]
pub trait IntoListener<Kind> {
    #[doc(hidden)]
    type Listener: Listener + Send + Sync;

    #[doc(hidden)]
    #[track_caller]
    fn into_listener(self) -> Self::Listener;
}

impl<L: Listener + Send + Sync> IntoListener<()> for L {
    type Listener = L;

    fn into_listener(self) -> L {
        self
    }
}

impl<E: Event, K: 'static, R: Outcome<K> + 'static, F: Fn(&E) -> R + Send + Sync + 'static>
    IntoListener<(E, R, K)> for F
{
    type Listener = Closure<E, R, K, F>;

    fn into_listener(self) -> Self::Listener {
        Closure(self, Location::caller(), PhantomData)
    }
}

/// A closure as a listener.
#[derive(Debug)]
pub struct Closure<E, R, K, F>(F, &'static Location<'static>, PhantomData<fn(&E, K) -> R>);

#[diagnostic::do_not_recommend]
impl<E: Event, K: 'static, R: Outcome<K> + 'static, F: Fn(&E) -> R + 'static> Listener
    for Closure<E, R, K, F>
{
    const PLAN: Plan = Plan { handlers: &[HandlerInfo::new("closure", E::INFO)], ..Plan::of(&[]) };

    fn register<'a>(&'a self, tree: &mut Tree<'a>) {
        tree.add(self, &Self::PLAN, |_| {});
        if let Some((handler, _)) = tree.handler_set.0.last_mut() {
            handler.place = Some(self.1);
        }
    }

    #[inline(always)]
    fn dispatch<Sent: Event>(&self, delivery: &mut Delivery<'_, Sent>) {
        delivery.run(|event| (self.0)(event).into_result());
    }
}

pub(crate) struct Subscribed<L> {
    pub(super) instance: Arc<Instance<L>>,
    pub(super) ticket: Arc<Ticket>,
}

impl<L: Listener> Subscribed<L> {
    #[inline(always)]
    fn deliver<E: Event>(&self, event: &E) {
        if slow_path::is_needed(E::ID, event.raw_jni()) {
            return self.deliver_slowly(event);
        }
        // Only the fallible path returns an error.
        let _ = self.instance.deliver(event, Path::All);
    }

    #[inline(never)]
    fn deliver_slowly<E: Event>(&self, event: &E) {
        let _ = self.instance.deliver(event, Path::Slow);
    }
}

impl<L: Listener + Send + Sync> Receiver for Subscribed<L> {
    fn thread_ended(&self) {
        self.ticket.drop_receivers_later();
    }

    fn stop_methods(&self) {
        self.ticket.stop_methods();
    }

    fn cancel(&self) {
        self.ticket.is_cancelled.store(true, Relaxed);
    }

    unsafe fn receive(&self, id: EventId, event: *const ()) {
        if self.ticket.is_cancelled.load(Relaxed) {
            return;
        }
        macro_rules! select {
            ($($event:ty),*) => {$(
                if const { L::PLAN.handles(<$event>::ID) } {
                    if id == <$event>::ID {
                        // SAFETY: the caller says that this id means this type.
                        return self.deliver(unsafe { &*event.cast::<$event>() });
                    }
                }
            )*};
        }
        macro_rules! select_jvm_event {
            ($($event:ident $_name:ident),*) => { select!($(events::$event),*) };
        }
        for_each_event!(select_jvm_event);
        select!(Reattach, Detach, AgentUnload, ProcessExit);
        if const { L::PLAN.waits_for_life() } && id == VmLive::ID {
            // SAFETY: as above.
            let event = unsafe { &*event.cast::<VmLive>() };
            if let Err(error) = self.instance.go_live(event, Path::Slow) {
                self.instance.handlers.report_own(VmLive::ID, &error);
            }
        }
    }
}
