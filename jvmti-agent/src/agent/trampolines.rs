//! From the JVM's C callbacks to the agent's handlers.

use jvmti_core::__private::panics;
use jvmti_core::{EventMask, raw};

use crate::env::aligned_stack::AlignedStack;
use crate::env::notification_state::Callbacks;
use crate::env::slow_path;
use crate::env::stack_room::is_too_deep;
use crate::env::state::{EnvState, advance, begin_death};
use crate::env::warm_up::warm_up;
use crate::events::sealed::View;
use crate::events::{WorkGuard, enter, is_withheld};
use crate::functions::threads::async_exceptions::defer_stop;
use crate::listener::admission::OWN_EVENTS;
use crate::listener::delivery::Path;
use crate::listener::instance::Instance;
use crate::listener::plan::HandlerSet;
use crate::notification::enable_deferred;
use crate::notification::thread_records::end_thread;
use crate::report::report;
use crate::{Event, EventId, Listener, events, sys};

/// How a callback finds its agent.
pub(crate) trait Locate {
    type Agent: Listener + Send + Sync;

    /// Makes `instance` the agent of its environment.
    fn publish(instance: &'static Instance<Self::Agent>);

    /// The agent has been detached, and another may take its place.
    fn vacate() {}

    /// # Safety
    /// The agent of `env` was published.
    unsafe fn instance(env: *mut sys::jvmtiEnv) -> &'static Instance<Self::Agent>;
}

const fn can_want<L: Locate>(event: EventId) -> bool {
    L::Agent::PLAN.handles(event) || OWN_EVENTS.contains(event)
}

fn wants(handler_set: &HandlerSet, event: EventId) -> bool {
    handler_set.active().any(|handler| handler.event.id() == event) || OWN_EVENTS.contains(event)
}

jvmti_macros::event_trampolines!();

/// # Safety
/// `args` are those of a callback that the JVM is making to `env`, whose agent was published.
#[inline(always)]
unsafe fn deliver<L: Locate, E: View>(env: *mut sys::jvmtiEnv, args: E::Args, path: Path) {
    if !OWN_EVENTS.contains(E::ID) && (is_too_deep() || is_withheld::<E>()) {
        return;
    }
    // SAFETY: the caller vouches for `env`.
    let instance = unsafe { L::instance(env) };
    let handlers = &instance.handlers;
    // SAFETY: the caller vouches for `args`, the event ends with this function, and the instance never does.
    let Some(event) = (unsafe { E::receive(&handlers.jvmti, args) }) else { return };
    let is_slow = matches!(path, Path::Slow);
    let _context = enter(&handlers.jvmti, &event, is_slow);
    let _work = WorkGuard::new(&handlers.jvmti, &event);
    if E::ID == EventId::VM_INIT {
        // SAFETY: the phase is live during VMInit.
        unsafe { advance(&handlers.jvmti, EnvState::Live) };
        if let Err(error) = enable_deferred(&handlers.jvmti) {
            report(format_args!("cannot enable SingleStep: {error}"));
        }
        warm_up(&handlers.jvmti);
    }
    if E::ID == EventId::VM_DEATH {
        begin_death(&handlers.jvmti);
        #[cfg(feature = "sampling")]
        crate::sampling::finish(&handlers.jvmti);
    }
    let mut result =
        if is_slow { instance.deliver_to_all(&event, path) } else { instance.deliver(&event, path) };
    result = result.and_then(|()| event.finish());
    if const { E::INFO.is(events::VmInit::INFO) } {
        result = instance.announce_live(false);
    }
    if E::ID == EventId::THREAD_END || E::ID == EventId::VIRTUAL_THREAD_END {
        let release = |value| {
            let dropped = panics::catch("a `PerThread` value's destructor", || {
                drop(value);
                Ok(())
            });
            dropped.unwrap_or_else(|error| handlers.report_own(E::ID, &error));
        };
        result = panics::catch("a destructor", || end_thread(&handlers.jvmti, event.raw_thread(), &release));
    }
    if let Err(error) = result {
        handlers.report_own(E::ID, &error);
    }
    defer_stop(&handlers.jvmti, E::ID, is_slow);
    if E::ID == EventId::VM_DEATH {
        // SAFETY: the JVM dies when the last agent returns from VMDeath.
        unsafe { advance(&handlers.jvmti, EnvState::Dead) };
    }
}
