//! One event on its way through a listener's handlers.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use jvmti_core::__private::IntoBoxed;

use super::handlers::Handlers;
use crate::{Error, Event, EventId, Result};

/// What a handler may return. `Kind` is inferred.
#[diagnostic::on_unimplemented(
    message = "a handler cannot return `{Self}`",
    label = "return nothing, or `Result<()>`",
    note = "the error may be anything that converts into `Box<dyn std::error::Error>`",
    note = "to change what the JVM does, call one of the event's setters"
)]
pub trait Outcome<Kind> {
    /// The handler's error, if any.
    fn into_result(self) -> Result<()>;
}

#[diagnostic::do_not_recommend]
impl Outcome<()> for () {
    #[inline(always)]
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<Kind, E: IntoBoxed<Kind>> Outcome<Kind> for Result<(), E> {
    #[inline(always)]
    fn into_result(self) -> Result<()> {
        self.map_err(Error::new)
    }
}

/// Which handlers a delivery runs. On the fast path it is a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Path {
    All,
    /// Each is asked first, because it may be off or the event a re-entry.
    Slow,
    /// As `Slow`, and only the one at this index.
    Picked(usize),
    /// The same for a site's only entry handler.
    Direct(usize),
    /// As `Slow`, and only those marked `replay`.
    Replay,
    /// As `Slow`, up to the first that fails, whose error is returned and not reported.
    Fallible,
}

/// An event, and how far it has come through the plan.
#[derive(Debug)]
pub struct Delivery<'a, E> {
    event: &'a E,
    handlers: &'a Handlers,
    next: usize,
    path: Path,
    error: Option<Error>,
}

impl<'a, E: Event> Delivery<'a, E> {
    #[inline(always)]
    pub(crate) fn new(event: &'a E, handlers: &'a Handlers, path: Path) -> Self {
        Self { event, handlers, next: 0, path, error: None }
    }

    #[inline(always)]
    pub(crate) fn finish(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }

    /// Passes over handlers that are absent or for another event.
    #[inline(always)]
    pub fn skip(&mut self, handlers: usize) {
        self.next += handlers;
    }

    /// Runs the next handler. `P` is `E`, which the caller knows but cannot prove to the compiler.
    // Without optimization no two inlined copies share any stack, so a listener's frame would grow with each handler.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run<P: 'static>(&mut self, handler: impl FnOnce(&P) -> Result<()>) {
        let (index, handlers) = (self.next, self.handlers);
        self.next += 1;
        if !(self.event as &dyn Any).is::<P>() {
            return;
        }
        let is_admitted = match self.path {
            Path::All => true,
            Path::Slow => handlers.admits(self.event, index, false),
            Path::Picked(picked) | Path::Direct(picked) => {
                index == picked && handlers.admits(self.event, index, false)
            }
            Path::Replay => handlers.admits(self.event, index, true),
            Path::Fallible => self.error.is_none() && handlers.admits(self.event, index, false),
        };
        if !is_admitted {
            return;
        }
        let (is_fallible, jvmti) = (matches!(self.path, Path::Fallible), handlers.jvmti_of(index));
        let error =
            if const { matches!(E::ID, EventId::METHOD_ENTERED) } && matches!(self.path, Path::Direct(_)) {
                call::<_, _, true>(self.event, handlers, index, false, handler)
            } else {
                // All of it is in the closure, so that a large handler is one call after which nothing is left to do.
                self.event.for_handler(jvmti, move |event| {
                    call::<_, _, false>(event, handlers, index, is_fallible, handler)
                })
            };
        match is_fallible {
            true => self.error = error,
            // It is `None`.
            false => std::mem::forget(error),
        }
    }
}

/// Gives the error if `is_fallible`, and else reports it.
///
/// `IS_DIRECT` only gives that path a `catch_unwind` of its own, since the compiler inlines one that has a single caller.
#[inline(always)]
fn call<E: Event, P: 'static, const IS_DIRECT: bool>(
    event: &E,
    handlers: &Handlers,
    index: usize,
    is_fallible: bool,
    handler: impl FnOnce(&P) -> Result<()>,
) -> Option<Error> {
    let own = (event as &dyn Any).downcast_ref();
    // A handler that panicked never runs again, so it cannot see what it left half done.
    let outcome = catch_unwind(AssertUnwindSafe(|| match own {
        Some(own) => handler(own),
        None => Ok(()),
    }));
    event.commit(matches!(outcome, Ok(Ok(()))));
    match outcome {
        Ok(Ok(())) => {}
        Ok(Err(error)) if is_fallible => return Some(handlers.blame(index, error)),
        Err(payload) if is_fallible => return handlers.switch_off(index, payload),
        Ok(Err(error)) => handlers.failed(index, error),
        Err(payload) => handlers.panicked(index, payload),
    }
    None
}
