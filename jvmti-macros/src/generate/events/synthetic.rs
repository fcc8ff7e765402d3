//! The events that `jvmti-agent` raises itself.

use jvmti_spec::{Parameters, Synthetic, snake_case};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

fn const_ident(event: &Synthetic) -> Ident {
    format_ident!("{}", snake_case(&event.name).to_uppercase())
}

/// Their ids and facts, and a macro that lists those of instrumentation.
pub(crate) fn synthetic_ids(spec: &[Synthetic]) -> TokenStream {
    let ids = spec.iter().map(|event| {
        let (id, number) = (const_ident(event), event.number);
        let doc = format!("The id of `{}`, which is not a JVMTI event.", event.name);
        quote!(#[doc = #doc] pub const #id: Self = Self(#number);)
    });
    let infos = spec.iter().map(|event| {
        let (id, Synthetic { name, has_jni, .. }) = (const_ident(event), event);
        let phases = event.phases.iter().map(|phase| format_ident!("{}", phase.word().to_uppercase()));
        let is_instrumented = event.happening.is_some();
        quote!(EventInfo::synthetic(EventId::#id, #name, &[#(Phase::#phases),*], #has_jni, #is_instrumented))
    });
    let kinds = spec.iter().filter_map(|event| {
        let (ty, id, doc) = (format_ident!("{}", event.name), const_ident(event), &event.doc);
        let variant = format_ident!("{}", event.happening.as_ref()?);
        Some(quote!(#doc #ty #id #variant;))
    });
    quote! {
        impl EventId { #(#ids)* }

        const SYNTHETIC_INFOS: &[EventInfo] = &[#(#infos),*];

        /// Calls a macro with each event of instrumentation: its doc, type, id and variant of `Happening`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! for_each_kind {
            ($callback:ident) => { $callback! { #(#kinds)* } };
        }
    }
}

/// Makes their types events.
pub(crate) fn synthetic_events(spec: &[Synthetic]) -> TokenStream {
    let event = |(index, event): (usize, &Synthetic)| {
        let ty = format_ident!("{}", event.name);
        let parameters = event.parameters.map(|parameters| {
            let is_by_name = parameters == Parameters::Locals;
            quote!(impl TakesParameters for #ty { const IS_BY_NAME: bool = #is_by_name; })
        });
        quote! {
            #parameters

            #[diagnostic::do_not_recommend]
            impl Event for #ty {
                const INFO: &'static EventInfo = &EventInfo::SYNTHETIC[#index];
            }
        }
    };
    spec.iter().enumerate().map(event).collect()
}
