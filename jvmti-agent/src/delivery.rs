//! One event on its way through a listener's handlers.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use jvmti_core::__private::{Context, Life, life, take_care};
use jvmti_core::EventMask;

use crate::listener::HandlerInfo;
use crate::report::report;
use crate::{Error, ErrorCode, Event, Jvmti, Result, panics};

/// What a handler may return.
#[diagnostic::on_unimplemented(
    message = "a handler cannot return `{Self}`",
    label = "return nothing, or `Result<()>`",
    note = "the error may be any `std::error::Error`, and `Error::msg` makes one from text",
    note = "to change what the JVM does, call one of the event's setters"
)]
pub trait Outcome {
    /// The handler's error, if any.
    fn into_result(self) -> Result<()>;
}

#[diagnostic::do_not_recommend]
impl Outcome for () {
    #[inline(always)]
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<Error>> Outcome for Result<(), E> {
    #[inline(always)]
    fn into_result(self) -> Result<()> {
        self.map_err(Into::into)
    }
}

/// The handlers of one listener value, in the order of its plan, and the environment that they run in.
#[derive(Debug)]
pub(crate) struct Handlers {
    pub(crate) jvmti: Jvmti,
    states: Box<[HandlerState]>,
}

#[derive(Debug)]
struct HandlerState {
    info: HandlerInfo,
    is_on: AtomicBool,
    errors: AtomicU64,
}

impl Handlers {
    /// Takes each handler of a plan, and whether it is on.
    pub(crate) fn new(jvmti: Jvmti, handlers: impl IntoIterator<Item = (HandlerInfo, bool)>) -> Self {
        let state = |(info, is_on): (_, bool)| HandlerState { info, is_on: is_on.into(), errors: 0.into() };
        Self { jvmti, states: handlers.into_iter().map(state).collect() }
    }

    #[inline]
    fn admits<E: Event>(&self, index: usize) -> bool {
        let Some(state) = self.states.get(index) else { return false };
        let is_reentry = || E::INFO.is_suppressed_on_reentry() && Context::OwnJni.is_current();
        state.is_on.load(Relaxed) && (state.info.reentrant || !is_reentry())
    }

    /// Reports the first three errors of a handler, and then each count that is a power of ten.
    #[cold]
    fn failed(&self, index: usize, error: Error) {
        let Some(state) = self.states.get(index) else { return };
        if error.code() == Some(ErrorCode::WRONG_PHASE) && life(&self.jvmti) == Life::Dead {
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
    fn panicked(&self, index: usize, payload: Box<dyn Any + Send>) {
        let panic = panics::describe(payload);
        let Some(state) = self.states.get(index) else { return };
        take_care(EventMask::of(state.info.event.id()));
        if state.is_on.swap(false, Relaxed) {
            report(format_args!("handler `{}` is switched off: it {panic}", state.info.name));
        }
    }
}

/// Which handlers a delivery runs. It is a constant wherever a delivery is inlined.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Path {
    All,
    /// The one at this index; the others are absent.
    Only(usize),
    /// Each is asked first, because it may be off or the event a re-entry.
    Careful,
}

/// An event, and how far it has come through the plan.
#[derive(Debug)]
pub struct Delivery<'a, E> {
    event: &'a E,
    handlers: &'a Handlers,
    next: usize,
    path: Path,
}

impl<'a, E: Event> Delivery<'a, E> {
    #[inline(always)]
    pub(crate) fn new(event: &'a E, handlers: &'a Handlers, path: Path) -> Self {
        Self { event, handlers, next: 0, path }
    }

    /// Passes over handlers that are absent or for another event.
    #[inline(always)]
    pub fn skip(&mut self, handlers: usize) {
        self.next += handlers;
    }

    /// Runs the next handler. `P` is `E`, which the caller knows but cannot prove to the compiler.
    #[inline(always)]
    pub fn run<P: 'static>(&mut self, handler: impl FnOnce(&P) -> Result<()>) {
        let (index, handlers) = (self.next, self.handlers);
        self.next += 1;
        let Some(event) = (self.event as &dyn Any).downcast_ref() else { return };
        let is_admitted = match self.path {
            Path::All => true,
            Path::Only(only) => index == only,
            Path::Careful => handlers.admits::<E>(index),
        };
        if !is_admitted {
            return;
        }
        // A handler that panicked never runs again, so it cannot see what it left half done.
        let outcome = catch_unwind(AssertUnwindSafe(|| handler(event)));
        self.event.settle(matches!(outcome, Ok(Ok(()))));
        match outcome {
            Ok(Ok(())) => {}
            Ok(Err(error)) => handlers.failed(index, error),
            Err(payload) => handlers.panicked(index, payload),
        }
    }
}
