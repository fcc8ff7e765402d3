//! Code that follows from `events.spec`.

mod callbacks;
mod dispatch;
mod ids;
mod keys;
mod masks;
mod params;
mod posting;
mod synthetic;
mod trampolines;
mod types;

use jvmti_spec::{Event, snake_case};
use proc_macro2::Ident;
use quote::format_ident;

pub(crate) use self::{
    callbacks::callbacks,
    dispatch::dispatch,
    ids::ids,
    keys::keys,
    masks::masks,
    posting::posting,
    synthetic::{synthetic_events, synthetic_ids},
    trampolines::{relays, routed_trampolines, trampolines},
    types::types,
};

/// `VmInit`
fn type_ident(event: &Event) -> Ident {
    format_ident!("{}", event.type_name())
}

/// `vm_init`
fn snake_ident(event: &Event) -> Ident {
    format_ident!("{}", snake_case(&event.name))
}

/// `VM_INIT`
fn const_ident(event: &Event) -> Ident {
    format_ident!("{}", snake_case(&event.name).to_uppercase())
}

/// `jvmtiEventVMInit`
fn callback_ident(event: &Event) -> Ident {
    format_ident!("jvmtiEvent{}", event.name)
}

/// An extension's callback is declared variadic, which rules out `stdcall`.
fn abi(event: &Event) -> &'static str {
    if event.extension.is_some() { "C" } else { "system" }
}
