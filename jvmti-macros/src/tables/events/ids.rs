//! The event ids and what the spec says about each.

use jvmti_spec::{Calls, Event, Events, PerThread};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{const_ident, snake_ident, type_ident};

pub(crate) fn ids(spec: &Events) -> TokenStream {
    let consts: Vec<_> = spec.events.iter().map(const_ident).collect();
    let numbers = spec.events.iter().map(|event| event.number);
    let docs =
        spec.events.iter().map(|event| format!("The id of [`{0}`](crate::events::{0}).", event.type_name()));
    let infos = spec.events.iter().map(info);
    let types = spec.events.iter().map(type_ident);
    let snakes = spec.events.iter().map(snake_ident);
    quote! {
        impl EventId {
            #(#[doc = #docs] pub const #consts: Self = Self(#numbers);)*
        }

        const INFOS: &[EventInfo] = &[#(#infos),*];

        /// Calls a macro with every JVMTI event, as `VmInit vm_init, VmDeath vm_death, ...`: the type's
        /// name, then a name for a function. The list grows as JVMTI does.
        #[macro_export]
        macro_rules! for_each_event {
            ($callback:ident) => { $callback! { #(#types #snakes),* } };
        }
    }
}

fn info(event: &Event) -> TokenStream {
    let Event { name, suppressed_on_reentry, .. } = event;
    let id = const_ident(event);
    let capabilities = event
        .capabilities
        .iter()
        .map(|name| format_ident!("{}", name.trim_start_matches("can_").to_uppercase()));
    let (major, minor) = (event.since.major, event.since.minor);
    let phases = event.phases.iter().map(|phase| format_ident!("{}", phase.word().to_uppercase()));
    let per_thread = event.per_thread != PerThread::No;
    let has_jni = event.calls == Calls::Jni;
    let restricted = event.calls == Calls::Restricted;
    quote! {
        EventInfo {
            id: EventId::#id,
            name: #name,
            capabilities: Capabilities::NONE #(.union(Capabilities::#capabilities))*,
            since: Version::new(#major, #minor),
            phases: &[#(Phase::#phases),*],
            per_thread: #per_thread,
            has_jni: #has_jni,
            restricted: #restricted,
            suppressed_on_reentry: #suppressed_on_reentry,
        }
    }
}
