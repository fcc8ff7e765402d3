//! How `#[jvmti_listener]` finds the fields that `#[derive(Listener)]` saw. Neither macro sees the other's input.
//!
//! The derive gives the type an inherent constant `__FIELDS`, which hides that of `Listener`. The block gives it
//! `__HAS_BLOCK` in the same way, and then the derive implements `Listener<true>`, which nothing uses.

use super::Listener;
use super::delivery::Delivery;
use super::plan::Plan;
use super::tree::Tree;
use crate::Event;

/// The listener fields of a `T`.
pub trait Fields<T>: Sized {
    /// It is empty only without the derive.
    const PLANS: &'static [Plan] = &[];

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

/// Those of a type with the derive, which implements `Fields` for this.
#[derive(Clone, Copy, Debug)]
pub struct DerivedFields;

/// As `DerivedFields`, for a generic type that the derive has made a listener.
#[derive(Clone, Copy, Debug)]
pub struct TakenFields;

/// Fields that `#[jvmti_listener]` may serve.
#[diagnostic::on_unimplemented(
    message = "the generic type `{T}` has both `#[derive(Listener)]` and `#[jvmti_listener]`",
    label = "these handlers are the type's own",
    note = "write `#[listener(own_handlers)]` under the derive, and both the fields and these handlers run"
)]
pub trait Free<T>: Copy {}

#[diagnostic::do_not_recommend]
impl<T> Free<T> for NoFields {}

#[diagnostic::do_not_recommend]
impl<T> Free<T> for DerivedFields {}

/// Their plans.
pub const fn plans<T, F: Fields<T> + Copy>(_: F) -> &'static [Plan] {
    F::PLANS
}

/// As `plans`, for a block.
pub const fn free_plans<T, F: Fields<T> + Free<T>>(_: F) -> &'static [Plan] {
    F::PLANS
}

/// What `T::__HAS_BLOCK` finds unless `T` has a `#[jvmti_listener]` block.
pub trait NoBlock {
    /// False.
    const __HAS_BLOCK: bool = false;
}

impl<T: ?Sized> NoBlock for T {}

/// A bound that holds if `IS` is false.
pub trait IsFalse<const IS: bool> {}

impl<T: ?Sized> IsFalse<false> for T {}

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
