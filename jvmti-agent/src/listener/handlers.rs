//! Which handlers are on, and what happens when one fails.

use std::any::Any;
use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Relaxed, SeqCst},
};
use std::sync::{Arc, Mutex};

use jvmti_core::__private::IgnorePoison;
use jvmti_core::__private::panics;
use jvmti_core::EventMask;
use jvmti_core::instrumentation::KINDS;

use super::admission::OWN_EVENTS;
use super::audience;
use super::plan::{HandlerInfo, HandlerSet};
use crate::env::components::Origin;
use crate::env::detaching::Stage;
use crate::env::slow_path;
use crate::env::state::{EnvState, env_state};
use crate::env::thread_flags::ThreadFlag;
use crate::notification::manual::is_manually_enabled;
use crate::report::report_failure;
use crate::{Error, ErrorCode, Event, EventId, HandlerOff, Jvmti};

/// The handlers of one listener value, in the order of its plan, and the environment that they run in.
#[derive(Debug)]
pub(crate) struct Handlers {
    pub(crate) jvmti: Jvmti,
    states: Box<[HandlerState]>,
    is_live: AtomicBool,
    has_ended: AtomicBool,
    /// Keeps its handlers in the list of those that are off.
    off: Mutex<Vec<Arc<HandlerOff>>>,
}

#[derive(Debug)]
struct HandlerState {
    info: HandlerInfo,
    /// What its events give it.
    jvmti: Jvmti,
    /// Whether the agent loaded with this handler.
    is_admitted: bool,
    is_on: AtomicBool,
    errors: AtomicU64,
}

impl HandlerState {
    /// Out of line, or the compiler finds the thread-local's address before it knows that it is needed.
    #[inline(never)]
    fn is_kept_from_reentry(&self) -> bool {
        !self.info.reentrant && ThreadFlag::OwnJni.is_current()
    }
}

impl Handlers {
    /// A `replay` handler starts off, or it would hear twice of what comes before the live phase.
    pub(crate) fn new(
        jvmti: Jvmti,
        handler_set: &HandlerSet,
        left_out: Vec<Arc<HandlerOff>>,
        origin: &dyn Fn(usize) -> Origin,
    ) -> Self {
        let state = |(index, &(info, is_admitted)): (usize, &(HandlerInfo, bool))| {
            if info.replay {
                slow_path::require(EventMask::of(info.event.id()));
            }
            let jvmti = jvmti.with_origin(origin(index));
            HandlerState {
                info,
                jvmti,
                is_admitted,
                is_on: (is_admitted && !info.replay).into(),
                errors: 0.into(),
            }
        };
        let states = handler_set.0.iter().enumerate().map(state).collect();
        Self { jvmti, states, is_live: false.into(), has_ended: false.into(), off: left_out.into() }
    }

    #[inline(always)]
    pub(crate) fn jvmti_of(&self, index: usize) -> &Jvmti {
        self.states.get(index).map_or(&self.jvmti, |state| &state.jvmti)
    }

    /// True the first time.
    pub(crate) fn begin_life(&self) -> bool {
        !self.is_live.swap(true, SeqCst)
    }

    /// True the first time.
    pub(crate) fn end_life(&self) -> bool {
        !self.has_ended.swap(true, SeqCst)
    }

    /// Switches off the handlers of all events but `Detach` and `AgentUnload`.
    pub(crate) fn keep_only_the_last(&self) {
        for state in self.states.iter().filter(|state| !is_last(state.info.event.id())) {
            state.is_on.store(false, SeqCst);
        }
        // The other events are about to be turned off.
        slow_path::require(OWN_EVENTS);
    }

    pub(crate) fn has_active(&self, event: EventId) -> bool {
        self.states.iter().any(|state| state.info.event.id() == event && state.is_on.load(Relaxed))
    }

    /// Whether the agent loaded with a handler for `event`, which may since have been switched off.
    pub(crate) fn has_admitted(&self, event: EventId) -> bool {
        self.states.iter().any(|state| state.info.event.id() == event && state.is_admitted)
    }

    /// Switches the `replay` handlers on, and gives their events.
    pub(crate) fn start_replay(&self) -> EventMask {
        let waiting = self.states.iter().filter(|state| state.is_admitted && state.info.replay);
        waiting.inspect(|state| state.is_on.store(true, SeqCst)).map(|state| state.info.event.id()).collect()
    }

    #[inline(always)]
    pub(crate) fn admits<E: Event>(&self, event: &E, index: usize, is_replay: bool) -> bool {
        let Some(state) = self.states.get(index) else { return false };
        // Inside `with_jni`, a MethodEntry would need the slow path. Elsewhere the thread-local need not be read.
        let may_be_reentry = E::INFO.is_suppressed_on_reentry()
            && slow_path::is_needed(EventId::METHOD_ENTRY, event.raw_jni());
        state.is_on.load(Relaxed)
            && (state.info.replay || !is_replay)
            && !(may_be_reentry && state.is_kept_from_reentry())
            && !(!KINDS.contains(E::ID) && state.info.manual && self.is_manually_off(index, event))
            && audience::is_for(&state.jvmti, event)
    }

    #[inline(never)]
    fn is_manually_off<E: Event>(&self, index: usize, event: &E) -> bool {
        !is_manually_enabled(&self.jvmti, index, event)
    }

    /// Whether a handler failed only because the JVM died, or the agent was detached, while it ran.
    fn is_shutdown_noise(&self, event: EventId, error: &Error) -> bool {
        (error.code() == Some(ErrorCode::WRONG_PHASE) && env_state(&self.jvmti) == EnvState::Dead)
            || (self.jvmti.has_reached(Stage::Undoing) && !is_last(event))
    }

    /// Reports a failure of what follows the handlers of an event.
    #[cold]
    pub(crate) fn report_own(&self, event: EventId, error: &Error) {
        if !self.is_shutdown_noise(event, error) {
            report_failure(format_args!("after {event}: {error}"));
        }
    }

    /// Reports the first three errors of a handler, and then each count that is a power of ten.
    #[cold]
    pub(crate) fn failed(&self, index: usize, error: Error) {
        let Some(state) = self.states.get(index) else { return };
        if self.is_shutdown_noise(state.info.event.id(), &error) || self.jvmti.is_early_refusal(&error) {
            return;
        }
        let name = state.info;
        match state.errors.fetch_add(1, Relaxed) + 1 {
            1..=3 => report_failure(format_args!("handler `{name}` failed: {error}")),
            count if 10u64.pow(count.ilog10()) == count => {
                report_failure(format_args!(
                    "handler `{name}` has failed {count} times, most recently: {error}"
                ));
            }
            _ => {}
        }
    }

    #[cold]
    pub(crate) fn panicked(&self, index: usize, payload: Box<dyn Any + Send>) {
        if let Some(error) = self.switch_off(index, payload) {
            report_failure(format_args!("{error}"));
        }
    }

    /// Gives the message, unless another thread's panic came first.
    #[cold]
    pub(crate) fn switch_off(&self, index: usize, payload: Box<dyn Any + Send>) -> Option<Error> {
        let panic = panics::describe(payload);
        let state = self.states.get(index)?;
        slow_path::require(EventMask::of(state.info.event.id()));
        state.is_on.swap(false, Relaxed).then(|| {
            let (name, cause) = (state.info.to_string(), format!("it {panic}"));
            let off = self.jvmti.list_as_off(HandlerOff { name, cause });
            self.off.lock().ignore_poison().push(Arc::clone(&off));
            Error::msg(off)
        })
    }

    #[cold]
    pub(crate) fn blame(&self, index: usize, error: Error) -> Error {
        match self.states[index].info {
            // Whoever gave the command knows nothing of handlers.
            handler if handler.event.id() == EventId::REATTACH => error,
            handler => error.context(format_args!("handler `{handler}` failed")),
        }
    }
}

fn is_last(event: EventId) -> bool {
    matches!(event, EventId::DETACH | EventId::AGENT_UNLOAD)
}
