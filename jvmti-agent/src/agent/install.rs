//! Loading an agent: from its handlers to capabilities, callbacks and enabled events.

use jvmti_core::__private::panics;

use super::trampolines::{Locate, fill};
use crate::env::slow_path;
use crate::env::start_up::Loading;
use crate::env::state::EnvState;
use crate::env::warm_up::warm_up;
use crate::functions::system::environments::{create, release};
use crate::instrumentation::Methods;
use crate::instrumentation::selected::{NO_METHOD_HANDLER, Selected};
use crate::listener::admission::{LIFE_EVENTS, admit, blame};
use crate::listener::handlers::Handlers;
use crate::listener::instance::Instance;
use crate::listener::plan::{HandlerInfo, HandlerSet};
use crate::notification::per_thread::guard_thread_ends;
use crate::notification::{declare_manual, enable, switch_all_off, update_callbacks};
use crate::{Agent, Error, Jvmti, Listener, Load, Options, Result, sys};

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
    let jvmti = unsafe { create(vm, if is_attach { EnvState::Live } else { EnvState::Starting }) }?;
    if is_attach {
        warm_up(&jvmti);
    }
    let _loading = Loading::begin();
    let mut load = Load::new(&jvmti, &options, is_attach);
    let loaded = panics::catch("`Agent::load`", || {
        let agent = L::Agent::load(&mut load)?;
        options.finish()?;
        let mut handler_set = HandlerSet::default();
        agent.handler_set(&mut handler_set);
        admit(&jvmti, &mut handler_set, load.skipped)?;
        Ok((agent, handler_set, load.methods.take()))
    });
    let (agent, handler_set, methods) = loaded.inspect_err(|_| dispose(&jvmti))?;

    let handlers = Handlers::new(jvmti, &handler_set);
    let instance: &'static _ = Box::leak(Box::new(Instance { agent, handlers }));
    let jvmti = &instance.handlers.jvmti;
    let manual =
        handler_set.active().filter(|handler| handler.manual).map(|handler| handler.event.id()).collect();
    declare_manual(jvmti, manual);
    // Another handler, or this crate, may turn such an event on, so each `manual` handler is asked first.
    slow_path::require(manual);
    L::publish(instance);
    // SAFETY: the instance that the trampolines look for is published, and is never freed.
    let installed = unsafe {
        update_callbacks(jvmti, &|trampolines| {
            fill::<L>(trampolines, &handler_set);
            true
        })
    };
    installed
        .and_then(|()| {
            with_selected_methods(instance, &handler_set, methods.as_ref(), || {
                switch_on(jvmti, handler_set.active())?;
                if is_attach { instance.announce_live(true) } else { Ok(()) }
            })
        })
        .inspect_err(|_| dispose(jvmti))?;
    Ok(instance)
}

/// Starts the handlers that follow methods, and restores the methods if the `rest` of the load fails. They come
/// first because, once the load hook is on, retransforming cannot be had.
fn with_selected_methods<A: Listener + Sync>(
    instance: &'static Instance<A>,
    handler_set: &HandlerSet,
    methods: Option<&Methods>,
    rest: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if const { A::PLAN.has_instrumentation() } {
        let selected = Selected::start(instance, handler_set, methods, true)?;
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
    for handler in handlers.filter(|handler| !handler.manual && !handler.event.is_synthetic()) {
        enable(jvmti, handler.event.id()).map_err(|error| blame(handler, error))?;
    }
    Ok(())
}

/// Undoes a failed load. Every later call through any clone of `jvmti` gives an error.
pub fn dispose(jvmti: &Jvmti) {
    // The load's own error is the one to report.
    let _ = switch_all_off(jvmti);
    release(jvmti);
}
