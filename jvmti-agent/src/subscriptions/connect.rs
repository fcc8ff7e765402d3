//! Connects a listener to its events. What does not depend on its type is in functions that are compiled once.

use std::sync::Arc;

use jni::objects::JThread;
use jvmti_core::__private::IgnorePoison;
use jvmti_core::EventMask;
use jvmti_core::instrumentation::KINDS;

use super::receiver::Subscribed;
use super::trampolines::fill_subscribed;
use super::{Started, Ticket};
use crate::env::detaching::Stage;
use crate::env::notification_state::Callbacks;
use crate::env::registry;
use crate::env::state::{EnvState, env_state};
use crate::events::{ThreadEnd, VmLive};
use crate::listener::admission::{admit, blame};
use crate::listener::delivery::Path;
use crate::listener::handlers::Handlers;
use crate::listener::instance::Instance;
use crate::listener::plan::HandlerSet;
use crate::listener::tree::Tree;
use crate::notification::subscribers::{SubscriberId, add_receiver, route_to, was_subscribed};
use crate::notification::{attached, update_callbacks};
use crate::{Event, EventId, Jvmti, Listener, Result};

/// After an error, the ticket must be disconnected.
pub(super) fn connect<L: Listener + Send + Sync>(
    ticket: &Arc<Ticket>,
    listener: L,
    thread: Option<&JThread<'_>>,
    start: impl FnOnce(&Arc<Instance<L>>, &HandlerSet) -> Result<Option<Started>>,
) -> Result<()> {
    let jvmti = &ticket.jvmti;
    let _change = jvmti.count_change();
    jvmti.refuse_from(Stage::Silent)?;
    let connect = || {
        let mut handler_set = Tree::of(&listener).handler_set;
        let handlers = prepare(jvmti, &mut handler_set, fill_subscribed::<L>)?;
        let instance = Arc::new(Instance { agent: listener, handlers });
        let receiver = Subscribed { instance: Arc::clone(&instance), ticket: Arc::clone(ticket) };
        let id = *ticket.id.get_or_init(|| add_receiver(jvmti, Box::new(receiver)));
        // Before the other events, one of which may be the load hook: after that, retransforming cannot be had.
        if let Some((stop, coverage)) = start(&instance, &handler_set)? {
            *ticket.stop_instrumentation.lock().ignore_poison() = Some(stop);
            coverage.map(|coverage| ticket.coverage.get_or_init(|| coverage));
        }
        route_all(jvmti, id, &handler_set, thread)?;
        if const { L::PLAN.waits_for_life() } {
            route_to(jvmti, id, VmLive::INFO, None)?;
            if env_state(jvmti) == EnvState::Live {
                instance.go_live(&VmLive { jvmti: jvmti.clone(), is_attach: true }, Path::Fallible)?;
            }
        }
        Ok(())
    };
    attached(jvmti, Box::new(connect))
}

fn route_all(
    jvmti: &Jvmti,
    id: SubscriberId,
    handler_set: &HandlerSet,
    thread: Option<&JThread<'_>>,
) -> Result<()> {
    let mut handlers = handler_set.active().filter(|handler| !KINDS.contains(handler.event.id()));
    handlers.try_for_each(|handler| {
        // Samples take another way. This ends a subscription for one thread when that does.
        let is_bound = thread.is_some() && handler.event.id() == EventId::STACK_SAMPLED;
        route_to(jvmti, id, if is_bound { ThreadEnd::INFO } else { handler.event }, thread)
            .map_err(|error| blame(handler, error))
    })
}

/// Admits the handlers, and makes sure that the JVM has a callback for each of their events.
fn prepare(
    jvmti: &Jvmti,
    handler_set: &mut HandlerSet,
    fill: fn(&mut Callbacks, EventMask),
) -> Result<Handlers> {
    handler_set.0.iter_mut().for_each(|(handler, _)| handler.manual = false);
    let left_out = admit(jvmti, handler_set, &|_| jvmti.1)?;
    let events: EventMask = handler_set.active().map(|handler| handler.event.id()).collect();
    if !events.iter().all(|event| was_subscribed(jvmti, event)) {
        registry::register(jvmti);
        let edit = |trampolines: &mut Callbacks| {
            let new = events.without(trampolines.subscribed);
            trampolines.subscribed = trampolines.subscribed.union(new);
            let missing = new.without(trampolines.handled);
            fill(trampolines, missing);
            !new.is_empty()
        };
        // SAFETY: these callbacks find the environment in the registry, where it stays.
        unsafe { update_callbacks(jvmti, &edit) }?;
    }
    Ok(Handlers::new(jvmti.clone(), handler_set, left_out, &|_| jvmti.1))
}
