//! The macros that an agent's author writes.

mod crate_name;
mod derive;
mod expand;
mod handler;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Error, ImplItem, ItemFn, ItemImpl};

pub(crate) use self::derive::derive;
use self::handler::{Handler, Kind, is_event_attribute};

/// The path of `jvmti-agent`'s hidden module, reported at `span`.
fn private(span: Span) -> TokenStream {
    let name = match crate_name::renamed() {
        // Cargo allows a keyword here.
        Some(name) => Ident::new_raw(&name, span),
        None => Ident::new("jvmti_agent", span),
    };
    quote_spanned!(span=> ::#name::__private)
}

/// `#[jvmti_event]` on a free function. A mistake still leaves the function and its listener type, so that it
/// gives one error.
pub(crate) fn event(options: TokenStream, item: TokenStream) -> TokenStream {
    let Ok(function) = syn::parse2::<ItemFn>(item.clone()) else {
        return with_error(item, Error::new(Span::call_site(), "`#[jvmti_event]` goes on a function"));
    };
    match Handler::parse(options, &function.sig, &function.attrs, &function.block, Kind::Function) {
        Ok(handler) => expand::function(&function, &[handler]),
        Err(error) if function.sig.receiver().is_some() => with_error(item, error),
        Err(error) => with_error(expand::function(&function, &[]), error),
    }
}

/// `#[jvmti_listener]` on an impl block.
pub(crate) fn listener(options: TokenStream, item: TokenStream) -> TokenStream {
    let misplaced = || {
        let message = "`#[jvmti_listener]` goes on a type's own `impl` block, as in `impl MyAgent { .. }`";
        Error::new(Span::call_site(), message)
    };
    let Ok(mut block) = syn::parse2::<ItemImpl>(item.clone()) else { return with_error(item, misplaced()) };
    let mut errors = Vec::new();
    if !options.is_empty() {
        errors.push(Error::new_spanned(options, "`#[jvmti_listener]` takes no options"));
    }
    let mut handlers = Vec::new();
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let marks: Vec<_> = method.attrs.extract_if(.., |attribute| is_event_attribute(attribute)).collect();
        match marks.as_slice() {
            [] => {}
            [mark] => match Handler::parse_method(mark, method) {
                Ok(handler) => handlers.push(handler),
                Err(error) => errors.push(error),
            },
            [_, second, ..] => {
                errors.push(Error::new_spanned(second, "a handler takes `#[jvmti_event]` once"))
            }
        }
    }
    if block.trait_.is_some() {
        // Without their marks, the methods add no errors of their own.
        return with_error(quote!(#block), misplaced());
    }
    if handlers.is_empty() && errors.is_empty() {
        let message = "this `#[jvmti_listener]` block has no handler; put `#[jvmti_event]` on a method";
        errors.push(Error::new_spanned(&block.self_ty, message));
    }
    let listener = expand::methods(&block, &handlers);
    errors.into_iter().fold(quote!(#block #listener), with_error)
}

fn with_error(mut tokens: TokenStream, error: Error) -> TokenStream {
    error.into_compile_error().to_tokens(&mut tokens);
    tokens
}
