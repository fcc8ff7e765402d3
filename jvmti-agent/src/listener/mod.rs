//! A listener's handlers: which there are, which are on, and an event's way through them.

pub(crate) mod admission;
mod audience;
pub(crate) mod containers;
pub(crate) mod delivery;
pub(crate) mod fields;
pub(crate) mod handlers;
pub(crate) mod instance;
pub(crate) mod parameters;
pub(crate) mod plan;
pub(crate) mod replay;
pub(crate) mod tree;

use self::delivery::Delivery;
use self::fields::NoFields;
use self::plan::Plan;
use self::tree::Tree;
use crate::Event;

/// Something with handlers.
///
/// Three macros implement it: `#[jvmti_event]` for a free function, `#[jvmti_listener]` for a type with handler
/// methods, and `#[derive(Listener)]` for a struct or enum of listeners. An `Option`, `Box`, `Arc`, `Vec`, array or
/// tuple of listeners is one too. It is not meant to be implemented by hand, and its parameter is the macros'.
///
/// Events arrive on many threads at once, so `export_agent!` accepts only listeners that are `Send + Sync`.
///
/// `#[jvmti_listener]` alone does not look at a type's fields. For both fields and handlers in one type, use it
/// together with the derive, and say `with_fields`:
///
/// ```
/// use jvmti_agent::prelude::*;
///
/// struct Tracer;
///
/// impl Agent for Tracer {
///     fn load(vm: &mut Load<'_>) -> Result<Self> {
///         vm.select_methods(Methods::matching(vm.options().get("trace").unwrap_or("com.acme.*"))?)?;
///         Ok(Self)
///     }
/// }
///
/// #[jvmti_listener]
/// impl Tracer {
///     #[jvmti_event]
///     fn entered(&self, event: &MethodEntered) {
///         println!("{}", event.method());
///     }
/// }
///
/// #[derive(Listener)]
/// struct Service {
///     tracer: Tracer,
///     #[listener(skip)]
///     name: String,
/// }
///
/// impl Agent for Service {
///     fn load(vm: &mut Load<'_>) -> Result<Self> {
///         Ok(Self { tracer: Tracer::load(vm)?, name: vm.options().required("name")? })
///     }
/// }
///
/// #[jvmti_listener(with_fields)]
/// impl Service {
///     #[jvmti_event]
///     fn ended(&self, _: &VmDeath) {
///         println!("{} has ended", self.name);
///     }
/// }
///
/// export_agent!(Service);
/// # fn main() {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listener",
    label = "no event would reach it",
    note = "a listener has `#[jvmti_listener]` on its `impl` block, or derives `Listener` for its fields",
    note = "keep listeners in an `Option`, `Box`, `Arc`, `Vec`, array or tuple, and subscribe those that come and go",
    note = "for data beside listeners, see the documentation of `derive(Listener)`"
)]
pub trait Listener<const __IS_UNUSED: bool = false>: Sized + 'static {
    /// Every handler that a value of this type can have, in order.
    #[doc(hidden)]
    const PLAN: Plan;

    #[doc(hidden)]
    const __FIELDS: NoFields = NoFields;

    #[doc(hidden)]
    const __IS_FORGOTTEN: bool = false;

    /// Adds the listeners and handlers that this value has.
    #[doc(hidden)]
    fn register<'a>(&'a self, tree: &mut Tree<'a>) {
        tree.add(self, &Self::PLAN, |_| {});
    }

    /// Runs or skips each handler that `register` adds.
    #[doc(hidden)]
    fn dispatch<E: Event>(&self, delivery: &mut Delivery<'_, E>);
}
