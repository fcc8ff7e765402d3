//! Which handlers are on, and what happens when one fails.

use std::any::Any;
use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Relaxed, SeqCst},
};

use jvmti_core::__private::panics;
use jvmti_core::EventMask;

use super::plan::{HandlerInfo, HandlerSet};
use crate::env::slow_path;
use crate::env::state::{EnvState, env_state};
use crate::env::thread_flags::ThreadFlag;
use crate::notification::is_manually_enabled;
use crate::report::report;
use crate::{Error, ErrorCode, Event, EventId, Jvmti};

/// The handlers of one listener value, in the order of its plan, and the environment that they run in.
#[derive(Debug)]
pub(crate) struct Handlers {
    pub(crate) jvmti: Jvmti,
    states: Box<[HandlerState]>,
    is_live: AtomicBool,
}

#[derive(Debug)]
struct HandlerState {
    info: HandlerInfo,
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
    pub(crate) fn new(jvmti: Jvmti, handler_set: &HandlerSet) -> Self {
        let state = |&(info, is_admitted): &(HandlerInfo, bool)| {
            if info.replay {
                slow_path::require(EventMask::of(info.event.id()));
            }
            HandlerState { info, is_admitted, is_on: (is_admitted && !info.replay).into(), errors: 0.into() }
        };
        Self { jvmti, states: handler_set.0.iter().map(state).collect(), is_live: false.into() }
    }

    /// True the first time.
    pub(crate) fn begin_life(&self) -> bool {
        !self.is_live.swap(true, SeqCst)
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
        // Any use of JNI makes the slow path possible for MethodEntry, so until then the thread-local need not be read.
        let may_be_reentry =
            E::INFO.is_suppressed_on_reentry() && slow_path::is_possible(EventId::METHOD_ENTRY);
        state.is_on.load(Relaxed)
            && (state.info.replay || !is_replay)
            && !(may_be_reentry && state.is_kept_from_reentry())
            && !(state.info.manual && self.is_manually_off(event))
    }

    #[inline(never)]
    fn is_manually_off<E: Event>(&self, event: &E) -> bool {
        !is_manually_enabled(&self.jvmti, event)
    }

    fn is_shutdown_noise(&self, error: &Error) -> bool {
        error.code() == Some(ErrorCode::WRONG_PHASE) && env_state(&self.jvmti) == EnvState::Dead
    }

    /// Reports a failure of what follows the handlers of an event.
    #[cold]
    pub(crate) fn report_own(&self, event: EventId, error: &Error) {
        if !self.is_shutdown_noise(error) {
            report(format_args!("after {event}: {error}"));
        }
    }

    /// Reports the first three errors of a handler, and then each count that is a power of ten.
    #[cold]
    pub(crate) fn failed(&self, index: usize, error: Error) {
        let Some(state) = self.states.get(index) else { return };
        if self.is_shutdown_noise(&error) {
            return;
        }
        let name = state.info.name;
        match state.errors.fetch_add(1, Relaxed) + 1 {
            1..=3 => report(format_args!("handler `{name}` failed: {error}")),
            count if 10u64.pow(count.ilog10()) == count => {
                report(format_args!("handler `{name}` has failed {count} times, most recently: {error}"));
            }
            _ => {}
        }
    }

    #[cold]
    pub(crate) fn panicked(&self, index: usize, payload: Box<dyn Any + Send>) {
        if let Some(error) = self.switch_off(index, payload) {
            report(format_args!("{error}"));
        }
    }

    /// Gives the message, unless another thread's panic came first.
    #[cold]
    pub(crate) fn switch_off(&self, index: usize, payload: Box<dyn Any + Send>) -> Option<Error> {
        let panic = panics::describe(payload);
        let state = self.states.get(index)?;
        slow_path::require(EventMask::of(state.info.event.id()));
        let message = format_args!("handler `{}` is switched off: it {panic}", state.info.name);
        state.is_on.swap(false, Relaxed).then(|| Error::msg(message))
    }

    #[cold]
    pub(crate) fn blame(&self, index: usize, error: Error) -> Error {
        error.context(format_args!("handler `{}` failed", self.states[index].info.name))
    }
}
