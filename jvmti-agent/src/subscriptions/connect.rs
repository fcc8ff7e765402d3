//! Wires a listener to its events. What does not depend on its type is in functions that are compiled once.

use std::sync::{Arc, Mutex, PoisonError};

use jni::objects::JThread;
use jvmti_core::EventMask;

use super::receiver::Subscribed;
use super::{Ticket, registry, worker};
use crate::agent::install::{admit, blame};
use crate::agent::trampolines::fill_subscribed;
use crate::env::life::{Life, life};
use crate::events::VmLive;
use crate::instrumentation::selection::Selected;
use crate::instrumentation::{KINDS, Methods};
use crate::listener::delivery::Path;
use crate::listener::handlers::Handlers;
use crate::listener::instance::Instance;
use crate::listener::plan::Roster;
use crate::notification::subscribers::{SubscriberId, add_receiver, route_to, was_subscribed};
use crate::notification::{Trampolines, attached, update_trampolines};
use crate::report::report;
use crate::{Error, Event, Jvmti, Listener, Result};

/// After an error, the ticket must be disconnected.
pub(super) fn connect<L: Listener + Send + Sync>(
    ticket: &Arc<Ticket>,
    listener: L,
    thread: Option<&JThread<'_>>,
    methods: Option<Methods>,
) -> Result<()> {
    if thread.is_some() && const { L::PLAN.has_instrumentation() } {
        return Err(Error::msg(
            "`MethodEntered` and its kin come from all threads; test `thread()` in the handler",
        ));
    }
    let jvmti = &ticket.jvmti;
    let connect = || {
        let mut roster = Roster::default();
        listener.roster(&mut roster);
        let handlers = prepare(jvmti, &mut roster, fill_subscribed::<L>)?;
        let instance = Arc::new(Instance { agent: listener, handlers });
        let receiver = Subscribed { instance: Arc::clone(&instance), ticket: Arc::clone(ticket) };
        let id = *ticket.id.get_or_init(|| add_receiver(jvmti, Box::new(receiver)));
        // Before the other events, one of which may be the load hook: after that, retransforming cannot be had.
        if const { L::PLAN.has_instrumentation() }
            && let Some(selected) = Selected::start(Arc::clone(&instance), &roster, methods.as_ref(), false)?
        {
            let jvmti = jvmti.clone();
            let stop = Box::new(move || stop_instrumentation(&jvmti, selected));
            *ticket.stop_instrumentation.lock().unwrap_or_else(PoisonError::into_inner) = Some(stop);
        }
        route_all(jvmti, id, &roster, thread)?;
        if const { L::PLAN.waits_for_life() } {
            route_to(jvmti, id, VmLive::INFO, None)?;
            if life(jvmti) == Life::Live {
                instance.go_live(&VmLive { jvmti: jvmti.clone(), is_attach: true }, Path::Fallible)?;
            }
        }
        Ok(())
    };
    attached(jvmti, Box::new(connect))
}

fn stop_instrumentation(jvmti: &Jvmti, mut selected: Selected) {
    if let (Err(error), Life::Live) = (selected.stop(), life(jvmti)) {
        report(format_args!("the methods of a subscription were not restored: {error}"));
    }
    if selected.drop_idle() {
        let selected = Box::new(Mutex::new(selected));
        worker::tidy(std::ptr::from_ref(&*selected).addr(), move || {
            selected.lock().unwrap_or_else(PoisonError::into_inner).drop_idle()
        });
    }
}

fn route_all(jvmti: &Jvmti, id: SubscriberId, roster: &Roster, thread: Option<&JThread<'_>>) -> Result<()> {
    let mut handlers = roster.active().filter(|handler| !KINDS.contains(handler.event.id()));
    handlers.try_for_each(|handler| {
        route_to(jvmti, id, handler.event, thread).map_err(|error| blame(handler, error))
    })
}

/// Admits the handlers, and makes sure that the JVM has a callback for each of their events.
fn prepare(jvmti: &Jvmti, roster: &mut Roster, fill: fn(&mut Trampolines, EventMask)) -> Result<Handlers> {
    roster.0.iter_mut().for_each(|(handler, _)| handler.manual = false);
    admit(jvmti, roster, EventMask::NONE)?;
    let events: EventMask = roster.active().map(|handler| handler.event.id()).collect();
    if !events.iter().all(|event| was_subscribed(jvmti, event)) {
        registry::register(jvmti);
        let edit = |trampolines: &mut Trampolines| {
            let new = events.without(trampolines.subscribed);
            trampolines.subscribed = trampolines.subscribed.union(new);
            let missing = new.without(trampolines.handled);

            fill(trampolines, missing);
            !new.is_empty()
        };
        // SAFETY: these callbacks find the environment in the registry, where it stays.
        unsafe { update_trampolines(jvmti, &edit) }?;
    }
    Ok(Handlers::new(jvmti.clone(), roster))
}
