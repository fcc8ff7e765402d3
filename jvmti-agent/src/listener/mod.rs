//! A listener's handlers: which there are, which are on, and an event's way through them.

pub(crate) mod admission;
pub(crate) mod delivery;
pub(crate) mod handlers;
pub(crate) mod instance;
pub(crate) mod plan;
pub(crate) mod replay;

use std::any::Any;
use std::sync::Arc;

use self::delivery::Delivery;
use self::plan::{HandlerSet, Plan};
use crate::Event;

/// Something with handlers.
///
/// Three macros implement it: `#[jvmti_event]` for a free function, `#[jvmti_listener]` for a type with handler
/// methods, and `#[derive(Listener)]` for a struct of listeners. An `Option`, `Box` or `Arc` of a listener is one
/// too. It is not meant to be implemented by hand.
///
/// Events arrive on many threads at once, so `export_agent!` accepts only listeners that are `Send + Sync`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listener",
    label = "has no handlers",
    note = "put `#[jvmti_listener]` on its `impl` block, or `#[listener(skip)]` on a field that is plain data"
)]
pub trait Listener: Sized + 'static {
    /// Every handler that a value of this type can have, in order.
    #[doc(hidden)]
    const PLAN: Plan;

    /// Says which handlers of the plan this value has.
    #[doc(hidden)]
    fn handler_set(&self, handler_set: &mut HandlerSet) {
        handler_set.add(&Self::PLAN, true);
    }

    /// Adds this listener and those within it.
    #[doc(hidden)]
    fn parts<'a>(&'a self, parts: &mut Parts<'a>) {
        parts.push(self);
    }

    /// Runs or skips each handler of the plan.
    #[doc(hidden)]
    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>);
}

/// Listeners of any type.
pub type Parts<'a> = Vec<&'a dyn Any>;

#[diagnostic::do_not_recommend]
impl<L: Listener> Listener for Option<L> {
    const PLAN: Plan = L::PLAN;

    fn handler_set(&self, handler_set: &mut HandlerSet) {
        match self {
            Some(listener) => listener.handler_set(handler_set),
            None => handler_set.add(&L::PLAN, false),
        }
    }

    fn parts<'a>(&'a self, parts: &mut Parts<'a>) {
        self.iter().for_each(|listener| listener.parts(parts));
    }

    #[inline(always)]
    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
        match self {
            Some(listener) => listener.dispatch(delivery),
            None => delivery.skip(const { L::PLAN.len() }),
        }
    }
}

macro_rules! through_pointer {
    ($($pointer:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<L: Listener> Listener for $pointer<L> {
            const PLAN: Plan = L::PLAN;

            fn handler_set(&self, handler_set: &mut HandlerSet) {
                L::handler_set(self, handler_set);
            }

            fn parts<'a>(&'a self, parts: &mut Parts<'a>) {
                L::parts(self, parts);
            }

            #[inline(always)]
            fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
                L::dispatch(self, delivery);
            }
        }
    )*};
}

through_pointer!(Box Arc);
