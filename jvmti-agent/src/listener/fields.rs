//! How `#[jvmti_listener]` finds the fields that `#[derive(Listener)]` saw. Neither macro sees the other's input.
//!
//! The derive gives the type an inherent constant `__FIELDS`, which hides that of `Listener`. The block gives it
//! `__HAS_BLOCK` in the same way, and then the derive implements `Listener<true>`, which nothing uses. For a
//! generic type, the derive looks for a constant that the block has put in its module.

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

/// Those of a type with the derive, which implements `Fields` for this. They are not free for a block if the type is
/// generic, and the derive has found none and so has made it a listener.
#[derive(Clone, Copy, Debug)]
pub struct DerivedFields<const ARE_FREE: bool>;

/// Fields that a plain `#[jvmti_listener]` may serve: none. Otherwise deleting the derive would go unnoticed.
#[diagnostic::on_unimplemented(
    message = "`{T}` has `#[derive(Listener)]`, so its fields are listeners too",
    label = "write `#[jvmti_listener(with_fields)]`",
    note = "the fields then get each event before these handlers"
)]
pub trait Plain<T>: Copy {}

#[diagnostic::do_not_recommend]
impl<T> Plain<T> for NoFields {}

/// Fields that the derive has left to a block.
#[diagnostic::on_unimplemented(
    message = "the generic type `{T}` has `#[derive(Listener)]`, which cannot see this block",
    label = "these handlers are the type's own",
    note = "write `#[listener(own_handlers)]` under the derive, and both the fields and these handlers run"
)]
pub trait Free<T>: Copy {}

#[diagnostic::do_not_recommend]
impl<T> Free<T> for NoFields {}

#[diagnostic::do_not_recommend]
impl<T> Free<T> for DerivedFields<true> {}

/// Fields that `#[jvmti_listener(with_fields)]` may serve.
#[diagnostic::on_unimplemented(
    message = "the fields of `{T}` would get no events",
    label = "says that they are listeners",
    note = "put `#[derive(Listener)]` on `{T}`, or remove `with_fields`"
)]
pub trait Derived<T> {}

#[diagnostic::do_not_recommend]
impl<T, const ARE_FREE: bool> Derived<T> for DerivedFields<ARE_FREE> {}

/// Their plans.
pub const fn plans<T, F: Fields<T> + Copy>(_: F) -> &'static [Plan] {
    F::PLANS
}

/// As `plans`, for a block.
pub const fn plain_plans<T, F: Fields<T> + Plain<T>>(_: F) -> &'static [Plan] {
    F::PLANS
}

/// As `plans`, for a block that says `with_fields`.
pub const fn derived_plans<T, F: Fields<T> + Free<T> + Derived<T>>(_: F) -> &'static [Plan] {
    F::PLANS
}

/// `==`, for a constant.
pub const fn is_same(first: &str, second: &str) -> bool {
    let (mut first, mut second) = (first.as_bytes(), second.as_bytes());
    while let ([a, first_rest @ ..], [b, second_rest @ ..]) = (first, second)
        && *a == *b
    {
        (first, second) = (first_rest, second_rest);
    }
    first.is_empty() && second.is_empty()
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
