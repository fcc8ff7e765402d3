//! The sets of events that have something in common.

use jvmti_spec::{Calls, Event, Events, TRAITS};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::const_ident;

pub(crate) fn masks(spec: &Events) -> TokenStream {
    let mask = |word: &str, has: &dyn Fn(&Event) -> bool| {
        let name = format_ident!("{}", word.replace('-', "_").to_uppercase());
        let ids = spec.all().filter(|event| has(event)).map(const_ident);
        quote! {
            #[doc(hidden)]
            pub const #name: Self = Self::NONE #(.union(Self::of(EventId::#ids)))*;
        }
    };
    let traits = TRAITS.map(|word| mask(word, &|event| event.traits.iter().any(|own| own == word)));
    let restricted = mask("restricted", &|event| event.calls == Calls::Restricted);
    let suppressed = mask("suppressed-on-reentry", &|event| event.suppressed_on_reentry);
    quote!(impl EventMask { #(#traits)* #restricted #suppressed })
}
