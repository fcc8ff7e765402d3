//! Loading an agent: from its handlers to capabilities, callbacks and enabled events.

use jvmti_core::__private::panics;
use jvmti_core::EventMask;

use super::trampolines::{LIFE_EVENTS, Locate, OWN_EVENTS, fill};
use crate::env::endings::guard_thread_ends;
use crate::env::life::{Life, create, dispose};
use crate::env::slow_path;
use crate::env::start_up::Loading;
use crate::env::warm_up::warm_up;
use crate::instrumentation::Methods;
use crate::instrumentation::selection::{NO_METHOD_HANDLER, Selected};
use crate::listener::handlers::Handlers;
use crate::listener::instance::Instance;
use crate::listener::plan::{HandlerInfo, Roster};
use crate::notification::{check_available, declare_manual, enable, update_trampolines};
use crate::{Agent, Capabilities, Error, Jvmti, Listener, Load, Options, Result, sys};

/// Loads an agent into `vm`. After a failure the JVM has nothing of it.
///
/// # Safety
/// `vm` is a `JavaVM` that is calling `Agent_OnLoad` on this thread, or with `is_attach`, `Agent_OnAttach`.
pub(crate) unsafe fn install<L: Locate<Agent: Agent>>(
    vm: *mut sys::JavaVM,
    options: &[u8],
    is_attach: bool,
) -> Result<&'static Instance<L::Agent>> {
    let options = Options::from_bytes(options)?;
    // SAFETY: the caller vouches for `vm`. An attach happens in the live phase.
    let jvmti = unsafe { create(vm, if is_attach { Life::Live } else { Life::Starting }) }?;
    if is_attach {
        warm_up(&jvmti);
    }
    let _loading = Loading::begin();
    let mut load = Load::new(&jvmti, &options, is_attach);
    let loaded = panics::catch("`Agent::load`", || {
        let agent = L::Agent::load(&mut load)?;
        options.finish()?;
        let mut roster = Roster::default();
        agent.roster(&mut roster);
        admit(&jvmti, &mut roster, load.skipped)?;
        Ok((agent, roster, load.methods.take()))
    });
    let (agent, roster, methods) = loaded.inspect_err(|_| dispose(&jvmti))?;

    let handlers = Handlers::new(jvmti, &roster);
    let instance: &'static _ = Box::leak(Box::new(Instance { agent, handlers }));
    let jvmti = &instance.handlers.jvmti;
    let manual = roster.active().filter(|handler| handler.manual).map(|handler| handler.event.id()).collect();
    declare_manual(jvmti, manual);
    // Another handler, or this crate, may turn such an event on, so each `manual` handler is asked first.
    slow_path::require(manual);
    L::publish(instance);
    // SAFETY: the instance that the trampolines look for is published, and is never freed.
    let installed = unsafe {
        update_trampolines(jvmti, &|trampolines| {
            fill::<L>(trampolines, &roster);
            true
        })
    };
    installed
        .and_then(|()| {
            with_selected_methods(instance, &roster, methods.as_ref(), || {
                switch_on(jvmti, roster.active())?;
                if is_attach { instance.announce_live(true) } else { Ok(()) }
            })
        })
        .inspect_err(|_| dispose(jvmti))?;
    Ok(instance)
}

/// Takes the handlers' capabilities, and strikes off those that are skipped, or optional and impossible.
pub(crate) fn admit(jvmti: &Jvmti, roster: &mut Roster, skipped: EventMask) -> Result<()> {
    let mut held = Capabilities::NONE;
    for (handler, is_on) in roster.0.iter_mut().filter(|(_, is_present)| *is_present) {
        let event = handler.event;
        if skipped.contains(event.id()) {
            *is_on = false;
            continue;
        }
        let admitted = check_available(jvmti, event).and_then(|()| {
            if held.contains(event.capabilities()) {
                Ok(())
            } else {
                jvmti.add_capabilities(event.capabilities())
            }
        });
        match admitted {
            Ok(()) => held |= event.capabilities(),
            Err(_) if handler.optional => *is_on = false,
            Err(error) => return Err(blame(handler, error)),
        }
    }
    // These events are delivered whether or not a handler wants them, so one that is off must be seen to be.
    let struck_off = roster.0.iter().filter(|(_, is_on)| !is_on).map(|(handler, _)| handler.event.id());
    slow_path::require(struck_off.filter(|&event| OWN_EVENTS.contains(event)).collect());
    Ok(())
}

/// Starts the handlers that follow methods, and restores the methods if the `rest` of the load fails. They come
/// first because, once the load hook is on, retransforming cannot be had.
fn with_selected_methods<A: Listener + Sync>(
    instance: &'static Instance<A>,
    roster: &Roster,
    methods: Option<&Methods>,
    rest: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if const { A::PLAN.has_instrumentation() } {
        let selected = Selected::start(instance, roster, methods, true)?;
        return rest().inspect_err(|_| _ = selected.map(|mut selected| selected.stop()));
    }
    if methods.is_some() {
        return Err(Error::msg(NO_METHOD_HANDLER));
    }
    rest()
}

fn switch_on<'a>(jvmti: &Jvmti, handlers: impl Iterator<Item = &'a HandlerInfo>) -> Result<()> {
    LIFE_EVENTS.iter().try_for_each(|event| enable(jvmti, event))?;
    guard_thread_ends(jvmti)?;
    for handler in handlers.filter(|handler| !handler.manual && !handler.event.is_hook()) {
        enable(jvmti, handler.event.id()).map_err(|error| blame(handler, error))?;
    }
    Ok(())
}

pub(crate) fn blame(handler: &HandlerInfo, error: Error) -> Error {
    error.context(format_args!("handler `{}` cannot get {}", handler.name, handler.event.name()))
}
