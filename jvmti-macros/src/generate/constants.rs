//! Code from `constants.spec`.

use jvmti_spec::{Capability, ErrorCode, SpecError, constants};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The items of `impl Capabilities`.
pub(crate) fn capability_constants() -> Result<TokenStream, SpecError> {
    let capabilities = constants()?.capabilities;
    let ident = |capability: &Capability| format_ident!("{}", capability.constant_name());
    let items = capabilities.iter().map(|capability| {
        let (ident, bit, alias) = (ident(capability), capability.bit, &capability.name);
        let doc = capability_doc(capability);
        quote! {
            #[doc = #doc]
            #[doc(alias = #alias)]
            pub const #ident: Self = Self(1 << #bit);
        }
    });
    let rows = capabilities.iter().map(|capability| {
        let Capability { name, on_attach, solo, .. } = capability;
        let (ident, jdk) = (ident(capability), capability.since.first_jdk());
        quote!((Self::#ident, #name, #jdk, #on_attach, #solo))
    });
    Ok(quote! {
        #(#items)*
        /// Each capability with its C name, its first JDK, and whether it is granted on attach and solo.
        const TABLE: &'static [(Self, &'static str, u16, bool, bool)] = &[#(#rows),*];
    })
}

fn capability_doc(capability: &Capability) -> String {
    let mut doc = format!("{}\n\n`{}` in C.", capability.doc, capability.name);
    if capability.since.major > 1 {
        doc += &format!(" Needs JDK {}.", capability.since.first_jdk());
    }
    if !capability.on_attach {
        doc += " HotSpot grants it at start-up, but not on attach.";
    }
    if capability.solo {
        doc += " HotSpot grants it to one environment at a time.";
    }
    doc
}

/// The items of `impl ErrorCode`.
pub(crate) fn error_constants() -> Result<TokenStream, SpecError> {
    let errors = constants()?.errors;
    let items = errors.iter().map(|error| {
        let (ident, number, doc) = (format_ident!("{}", error.name), error.number, sentence(&error.doc));
        let alias = format!("JVMTI_ERROR_{}", error.name);
        quote! {
            #[doc = #doc]
            #[doc(alias = #alias)]
            pub const #ident: Self = Self(#number);
        }
    });
    let rows = errors.iter().map(|ErrorCode { name, doc, .. }| {
        let ident = format_ident!("{name}");
        quote!((Self::#ident, #name, #doc))
    });
    Ok(quote! {
        #(#items)*
        /// Each code with its name and its words for a message.
        const TABLE: &'static [(Self, &'static str, &'static str)] = &[#(#rows),*];
    })
}

/// The `JVMTI_ERROR_*` constants of `sys`.
pub(crate) fn raw_error_constants() -> Result<TokenStream, SpecError> {
    let errors = constants()?.errors;
    let max = errors.iter().map(|error| error.number).max().unwrap_or(0);
    let items = errors.iter().map(|ErrorCode { number, name, doc, .. }| {
        let (ident, doc) = (format_ident!("JVMTI_ERROR_{name}"), sentence(doc));
        quote! {
            #[doc = #doc]
            pub const #ident: jvmtiError = #number;
        }
    });
    Ok(quote! {
        #(#items)*
        /// The highest code that these bindings know.
        pub const JVMTI_ERROR_MAX: jvmtiError = #max;
    })
}

fn sentence(words: &str) -> String {
    let mut chars = words.chars();
    chars.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(chars).chain(['.']).collect()
}
