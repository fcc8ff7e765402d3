//! The procedural macros behind `jvmti-core` and `jvmti-agent`.
#![forbid(unsafe_code)]

mod attributes;
mod generate;
#[cfg(test)]
mod tests;

use proc_macro::TokenStream;

/// Makes a function a handler of the event that its parameter names.
///
/// A handler is a free function, or a method in a `#[jvmti_listener]` block. It takes one event by reference,
/// and returns nothing or a `Result<(), E>` whose error converts into `Box<dyn Error>`. A free function also becomes a listener type of the same name.
///
/// | Option | Effect |
/// |---|---|
/// | `manual` | Takes the capability, but leaves the event off until `Jvmti::enable_event`. |
/// | `optional` | The agent loads without this handler where the JVM lacks the event or its capability. |
/// | `reentrant` | Also gets the events that the agent's own `with_jni` causes. |
/// | `replay` | On `ClassLoad`, `ClassPrepare` or `ThreadStart`: also gets what existed before the agent went live. |
/// | `methods = "com.acme.*.handle*"` | On `MethodEntered` and its kin: the methods that it is for. It may be a constant. |
/// | `min = "1ms"` | On `MethodExited` or `MethodUnwound`: leaves out shorter calls. |
/// | `outermost` | Leaves out each call that runs inside another selected call. |
/// | `changes` | Lets the handler change the call's arguments or its outcome. |
/// | `line = "Shop.java:9"` | On `LineReached`: the line that it is for. |
/// | `once` | On `LineReached`: reports each line only the first time. |
/// | `cpu = "10ms"`, `wall = "10ms"` | On `StackSampled`: which time is sampled, and how often. |
/// | `crate = path` | Names what re-exports this macro, where it is renamed or written by another macro. |
///
/// A returned error is printed, and the handler stays on. A panic is printed once, and switches it off.
///
/// With `replay`, a handler gets nothing before `VmLive`. In a replayed event, `PerThread::with` gives the value of
/// the thread that loads the agent, and a class event has no thread.
///
/// A method may have the attribute in a `#[cfg_attr(..)]`. A crate can re-export the framework for a team's agents:
/// its prelude, named imports and paths such as `#[sdk::jvmti_event]` all work, if `jvmti_event` is re-exported
/// beside `Listener`.
#[proc_macro_attribute]
pub fn jvmti_event(options: TokenStream, item: TokenStream) -> TokenStream {
    attributes::event(options.into(), item.into()).into()
}

/// Makes a type a listener, whose handlers are the `#[jvmti_event]` methods of this `impl` block.
///
/// Handlers of the same event run in the order in which they are written.
///
/// | Option | Effect |
/// |---|---|
/// | `with_fields` | Fields of the type are listeners too. This and `#[derive(Listener)]` need each other. |
/// | `crate = path` | Names what re-exports this macro, where it is renamed or written by another macro. |
#[proc_macro_attribute]
pub fn jvmti_listener(options: TokenStream, item: TokenStream) -> TokenStream {
    attributes::listener(options.into(), item.into()).into()
}

/// Makes a struct or enum of listeners a listener, which gives each event to its fields in order.
///
/// The type may also have a `#[jvmti_listener(with_fields)]` block, whose handlers run after the fields'.
///
/// An `Option` that is `None`, an empty `Vec` and the variants that a value is not take no capability and enable nothing.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `#[listener(skip)]` | A field or variant | It is data, and gets no events. |
/// | `#[listener(own_handlers)]` | A generic type | It has such a block in another module, or for only some of its instances. |
/// | `#[listener(crate = path)]` | A type | Names what re-exports this macro and `jvmti_event`, where it is written by another macro. |
#[proc_macro_derive(Listener, attributes(listener))]
pub fn derive_listener(input: TokenStream) -> TokenStream {
    attributes::derive(input.into()).into()
}

/// The list in `export_agent!`.
#[doc(hidden)]
#[proc_macro]
pub fn agent_list(input: TokenStream) -> TokenStream {
    attributes::agent_list(input.into()).into()
}

/// The constants of `EventId`, the table of `EventInfo`, and `for_each_event!`.
#[doc(hidden)]
#[proc_macro]
pub fn event_ids(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::ids(&spec)))
}

/// The constants of `EventMask` that follow from the spec.
#[doc(hidden)]
#[proc_macro]
pub fn event_masks(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::masks(&spec)))
}

/// The ids and facts of the events that `jvmti-agent` raises itself.
#[doc(hidden)]
#[proc_macro]
pub fn synthetic_ids(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::synthetic().map(|spec| generate::events::synthetic_ids(&spec)))
}

/// `Event` for each of those.
#[doc(hidden)]
#[proc_macro]
pub fn synthetic_events(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::synthetic().map(|spec| generate::events::synthetic_events(&spec)))
}

/// The key of each event, and the dispatch functions of `EventCallbacks`.
#[doc(hidden)]
#[proc_macro]
pub fn event_keys(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::keys(&spec)))
}

/// `EventCallbacks`, and the module `raw`.
#[doc(hidden)]
#[proc_macro]
pub fn event_callbacks(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::callbacks(&spec)))
}

/// The safe type of each event.
#[doc(hidden)]
#[proc_macro]
pub fn event_types(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::types(&spec)))
}

/// An agent's C callbacks.
#[doc(hidden)]
#[proc_macro]
pub fn event_trampolines(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::trampolines(&spec)))
}

/// The C callbacks that serve subscriptions alone.
#[doc(hidden)]
#[proc_macro]
pub fn routed_trampolines(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::routed_trampolines(&spec)))
}

/// The C callbacks that pass each event on to a callback which can change.
#[doc(hidden)]
#[proc_macro]
pub fn relays(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::relays(&spec)))
}

/// A constant per capability and their `TABLE`, inside `impl Capabilities`.
#[doc(hidden)]
#[proc_macro]
pub fn capability_constants(_: TokenStream) -> TokenStream {
    generate::emit(generate::constants::capability_constants())
}

/// A constant per error code and their `TABLE`, inside `impl ErrorCode`.
#[doc(hidden)]
#[proc_macro]
pub fn error_constants(_: TokenStream) -> TokenStream {
    generate::emit(generate::constants::error_constants())
}

/// The `JVMTI_ERROR_*` constants of `sys`.
#[doc(hidden)]
#[proc_macro]
pub fn raw_error_constants(_: TokenStream) -> TokenStream {
    generate::emit(generate::constants::raw_error_constants())
}

/// The struct `sys::jvmtiInterface_1`.
#[doc(hidden)]
#[proc_macro]
pub fn function_table(_: TokenStream) -> TokenStream {
    generate::emit(generate::functions::function_table())
}

/// The constants of `sys::functions`.
#[doc(hidden)]
#[proc_macro]
pub fn function_infos(_: TokenStream) -> TokenStream {
    generate::emit(generate::functions::function_infos())
}

/// Calls a macro with the name of every function in `sys::jvmtiInterface_1`.
#[doc(hidden)]
#[proc_macro]
pub fn for_each_function(callback: TokenStream) -> TokenStream {
    generate::emit(generate::functions::for_each_function(callback.into()))
}

/// The method of `host::Vm` for each function, inside that trait.
#[doc(hidden)]
#[proc_macro]
pub fn host_methods(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::functions().map(|spec| generate::host::methods(&spec)))
}

/// The C functions of the host's table.
#[doc(hidden)]
#[proc_macro]
pub fn host_slots(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::functions().map(|spec| generate::host::slots(&spec)))
}

/// The dispatch functions of `EventHandler`.
#[doc(hidden)]
#[proc_macro]
pub fn event_dispatch(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::dispatch(&spec)))
}

/// The posting functions of `TestVm`.
#[doc(hidden)]
#[proc_macro]
pub fn event_posting(_: TokenStream) -> TokenStream {
    generate::emit(jvmti_spec::events().map(|spec| generate::events::posting(&spec)))
}
