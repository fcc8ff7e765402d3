//! The event ids and what the spec says about each.

use jvmti_spec::{Calls, Event, Events, Extension, ParamType, PerThread};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{const_ident, snake_ident, type_ident};

pub(crate) fn ids(spec: &Events) -> TokenStream {
    let consts: Vec<_> = spec.all().map(const_ident).collect();
    let numbers = spec.all().map(|event| event.number);
    let docs = spec.all().map(|event| format!("The id of [`{0}`](crate::events::{0}).", event.type_name()));
    let infos = spec.all().map(info);
    let types = spec.all().map(type_ident);
    let snakes = spec.all().map(snake_ident);
    let raw_events = spec.events.iter().map(|event| {
        let (ty, snake) = (type_ident(event), snake_ident(event));
        quote!(#ty #snake)
    });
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

        /// As `for_each_event!`, for the events that have a slot in the callback table.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! for_each_raw_event {
            ($callback:ident) => { $callback! { #(#raw_events),* } };
        }
    }
}

fn info(event: &Event) -> TokenStream {
    let Event { name, suppressed_on_reentry, .. } = event;
    let id = const_ident(event);
    let set = |names: &[String]| {
        let constants =
            names.iter().map(|name| format_ident!("{}", name.trim_start_matches("can_").to_uppercase()));
        quote!(Capabilities::NONE #(.union(Capabilities::#constants))*)
    };
    let (required, also_taken) = (set(&event.capabilities), set(&event.also_takes));
    let extension_id =
        event.extension.as_ref().map_or(quote!(None), |Extension { id, .. }| quote!(Some(#id)));
    let signatures = event.extension.iter().flat_map(|extension| {
        let current = event.params.iter().map(|param| param.ty).collect();
        [Some(current), extension.older.clone()].into_iter().flatten().map(|types: Vec<ParamType>| {
            let constants = types
                .into_iter()
                .filter_map(ParamType::extension_constant)
                .map(|name| format_ident!("{name}"));
            quote!(&[#(crate::sys::#constants),*])
        })
    });
    let (major, minor) = (event.since.major, event.since.minor);
    let phases = event.phases.iter().map(|phase| format_ident!("{}", phase.word().to_uppercase()));
    let per_thread = event.per_thread != PerThread::No;
    let has_jni = event.calls == Calls::Jni;
    let restricted = event.calls == Calls::Restricted;
    quote! {
        EventInfo {
            id: EventId::#id,
            name: #name,
            capabilities: #required.union(#also_taken),
            required: #required,
            since: Version::new(#major, #minor),
            phases: &[#(Phase::#phases),*],
            per_thread: #per_thread,
            has_jni: #has_jni,
            restricted: #restricted,
            suppressed_on_reentry: #suppressed_on_reentry,
            extension_id: #extension_id,
            extension_signatures: &[#(#signatures),*],
        }
    }
}
