//! How `#[jvmti_listener]` finds the fields that `#[derive(Listener)]` saw. Neither macro sees the other's input.
//!
//! The derive gives the type an inherent constant `__FIELDS`, which hides that of `Listener`.

use super::Listener;
use super::delivery::Delivery;
use super::plan::Plan;
use super::tree::Tree;
use crate::Event;

/// The listener fields of a `T`.
pub trait Fields<T>: Sized {
    /// As `Listener`'s.
    const PLAN: Plan = Plan::of(&[]);

    /// As `Listener`'s.
    fn register<'a>(self, _owner: &'a T, _tree: &mut Tree<'a>) {}

    /// As `Listener`'s.
    #[inline(always)]
    fn dispatch<E: Event>(self, _owner: &T, _delivery: &mut Delivery<'_, E>) {}
}

/// Those of a type without the derive.
#[derive(Clone, Copy, Debug)]
pub struct NoFields;

impl<T> Fields<T> for NoFields {}

/// Those of a type with `#[listener(own_handlers)]`, for which the derive implements `Fields`.
#[derive(Clone, Copy, Debug)]
pub struct DerivedFields;

/// Those of a type whose derive has made it a listener already.
#[derive(Clone, Copy, Debug)]
pub struct TakenFields;

impl<T> Fields<T> for TakenFields {}

/// Fields that `#[jvmti_listener]` may serve.
#[diagnostic::on_unimplemented(
    message = "`{T}` has both `#[derive(Listener)]` and `#[jvmti_listener]`",
    label = "these handlers are the type's own",
    note = "write `#[listener(own_handlers)]` under the derive, and both the fields and these handlers run"
)]
pub trait Free<T>: Copy {}

#[diagnostic::do_not_recommend]
impl<T> Free<T> for NoFields {}

#[diagnostic::do_not_recommend]
impl<T> Free<T> for DerivedFields {}

/// Their plan.
pub const fn plan_of<T, F: Fields<T> + Free<T>>(_: F) -> Plan {
    F::PLAN
}

/// A field whose type names nothing but the standard library's data, so that it cannot hold a handler.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listener",
    label = "is plain data",
    note = "put `#[listener(skip)]` on this field"
)]
pub trait DataField {
    /// `Listener`'s, if the type is one after all.
    const PLAN: Plan;

    /// As above.
    fn register<'a>(&'a self, tree: &mut Tree<'a>);

    /// As above.
    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>);
}

#[diagnostic::do_not_recommend]
impl<L: Listener> DataField for L {
    const PLAN: Plan = <L as Listener>::PLAN;

    fn register<'a>(&'a self, tree: &mut Tree<'a>) {
        Listener::register(self, tree);
    }

    #[inline(always)]
    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>) {
        Listener::dispatch(self, delivery);
    }
}
