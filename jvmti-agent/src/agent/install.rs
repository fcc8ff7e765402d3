//! Loading an agent: from its handlers to capabilities, callbacks and enabled events.

use std::sync::Mutex;

use jvmti_core::__private::IgnorePoison;
use jvmti_core::__private::panics;

use super::components::{self, Component};
use super::detach;
use super::load::Progress;
use super::trampolines::{Locate, fill};
use crate::env::components::Origin;
use crate::env::slow_path;
use crate::env::start_up::Loading;
use crate::env::state::EnvState;
use crate::env::warm_up::warm_up;
use crate::functions::system::environments::{create, release};
use crate::instrumentation::selected::{NO_METHOD_HANDLER, Selected};
use crate::listener::admission::{LIFE_EVENTS, admit, blame};
use crate::listener::handlers::Handlers;
use crate::listener::instance::Instance;
use crate::listener::plan::{HandlerInfo, HandlerSet};
use crate::listener::tree::Tree;
use crate::notification::manual::declare_manual;
use crate::notification::subscribers::has_receivers;
use crate::notification::thread_records::guard_thread_ends;
use crate::notification::{enable, switch_all_off, update_callbacks};
use crate::report::report;
use crate::{Agent, Error, EventId, Jvmti, Listener, Load, Options, Result, sys};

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
    let _turn = jvmti.0.detaching.turn.lock().ignore_poison();
    let loaded = panics::catch("`Agent::load`", || {
        if is_attach {
            super::early_thread_ends::guard(&jvmti)?;
        }
        let (agent, mut progress) = Load::run::<L::Agent>(&jvmti, &options, is_attach)?;
        let tree = Tree::of(&agent);
        let layout = jvmti.0.layout.get_or_init(|| components::lay_out(&tree, &progress.components));
        let mut handler_set = tree.handler_set;
        progress.skip.map_or(Ok(()), |skip| skip(layout, &progress.components, &mut handler_set))?;
        // A subscribed listener gets its events without being a field.
        if !has_receivers(&jvmti) {
            components::report_unreached(&progress.components);
        }
        let left_out = admit(&jvmti, &mut handler_set, &|index| origin(&jvmti, index))?;
        if is_attach {
            check_attach(&jvmti, &handler_set, &progress)?;
        }
        progress.actions.drain(..).try_for_each(|action| action())?;
        Ok((agent, handler_set, left_out, progress))
    });
    let (agent, handler_set, left_out, progress) = loaded.inspect_err(|_| dispose(&jvmti))?;

    let handlers = Handlers::new(jvmti.clone(), &handler_set, left_out, &|index| origin(&jvmti, index));
    let instance: &'static _ = Box::leak(Box::new(Instance { agent, handlers }));
    let jvmti = &instance.handlers.jvmti;
    let manual =
        handler_set.active().filter(|handler| handler.manual).map(|handler| handler.event.id()).collect();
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
    let started = installed.and_then(|()| {
        let unweave = start_methods(instance, &handler_set, &progress.components)?;
        let mut has_switch = handler_set.0.iter().map(|(handler, is_on)| handler.manual && *is_on);
        let unweave = start_samplers(instance, &handler_set, unweave)?;
        let rest = declare_manual(jvmti, &mut has_switch)
            .and_then(|()| switch_on(jvmti, handler_set.active()))
            .and_then(|()| if is_attach { instance.announce_live(true) } else { Ok(()) });
        rest.inspect_err(|_| _ = unweave()).map(|()| unweave)
    });
    let unweave = started.inspect_err(|_| dispose(jvmti))?;
    jvmti.0.detaching.run.get_or_init(|| {
        Box::new(move || {
            let detached = detach::run(instance, &*unweave);
            L::vacate();
            detached
        })
    });
    Ok(instance)
}

/// Refuses an attach after which the agent would do nothing, and names the handlers that come too late.
fn check_attach(jvmti: &Jvmti, handler_set: &HandlerSet, progress: &Progress) -> Result<()> {
    let has_passed =
        |handler: &&HandlerInfo| matches!(handler.event.id(), EventId::VM_START | EventId::VM_INIT);
    let has_work = handler_set.active().any(|handler| !has_passed(&handler)) || has_receivers(jvmti);
    // An agent that asks how it came, or waits for `VmLive`, has its own way to start.
    let is_prepared =
        progress.has_asked_how || handler_set.active().any(|handler| handler.event.id() == EventId::VM_LIVE);
    match handler_set.active().find(has_passed).filter(|_| !is_prepared) {
        Some(handler) => {
            let event = if handler.event.id() == EventId::VM_INIT { "VmInit" } else { "VmStart" };
            let message = format_args!(
                "handler `{handler}` never runs: {event} has passed; `VmLive` also comes after an attach"
            );
            if has_work { report(message) } else { return Err(Error::msg(message)) }
        }
        None if !has_work && !progress.has_load => {
            return Err(Error::msg("none of its handlers can run after an attach to this JVM"));
        }
        None => {}
    }
    Ok(())
}

fn origin(jvmti: &Jvmti, handler: usize) -> Origin {
    let component = jvmti.0.layout.get().map_or(0, |layout| layout.handlers[handler].component);
    Origin { handler: Some(handler), ..Origin::of(component) }
}

type Unweave = Box<dyn Fn() -> Result<()> + Send + Sync>;

/// Starts the handlers that follow methods, and gives what stops them. They come first because, once the load hook is
/// on, retransforming cannot be had.
fn start_methods<A: Listener + Sync>(
    instance: &'static Instance<A>,
    handler_set: &HandlerSet,
    components: &[Component],
) -> Result<Unweave> {
    if const { A::PLAN.has_instrumentation() }
        && let Some(layout) = instance.handlers.jvmti.0.layout.get()
    {
        let methods = components::select(layout, components, handler_set)?;
        let selected = Mutex::new(Selected::start(instance, handler_set, &|index| methods[index], true)?);
        let take = move || selected.lock().ignore_poison().take();
        return Ok(Box::new(move || take().map_or(Ok(()), |mut selected| selected.stop())));
    }
    if components.iter().any(|component| component.methods.is_some()) {
        return Err(Error::msg(NO_METHOD_HANDLER));
    }
    Ok(Box::new(|| Ok(())))
}

/// Starts the handlers of samples, and adds stopping them to `unweave`.
#[allow(unused_variables, reason = "without the feature there is nothing to start")]
fn start_samplers<A: Listener + Sync>(
    instance: &'static Instance<A>,
    handler_set: &HandlerSet,
    unweave: Unweave,
) -> Result<Unweave> {
    #[cfg(feature = "sampling")]
    if const { A::PLAN.handles(EventId::STACK_SAMPLED) } {
        let samplers = crate::sampling::Samplers::start(instance, handler_set, None, None)
            .inspect_err(|_| _ = unweave())?;
        let samplers = Mutex::new(Some(samplers));
        return Ok(Box::new(move || {
            let running = samplers.lock().ignore_poison().take();
            drop(running);
            unweave()
        }));
    }
    Ok(unweave)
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
    // They hold clones of the environment.
    drop(std::mem::take(&mut *jvmti.0.modes.early_switches.lock().ignore_poison()));
    release(jvmti);
}
