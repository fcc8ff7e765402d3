//! The macros that an agent's author writes.

mod agent_list;
mod crate_name;
mod derive;
mod expand;
mod handler;
mod marks;
mod parameters;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Error, ImplItem, ItemFn, ItemImpl};

pub(crate) use self::agent_list::agent_list;
pub(crate) use self::derive::derive;
use self::handler::{Handler, Kind};

/// The path of `jvmti-agent`'s hidden module, reported at `span`.
fn private(span: Span) -> TokenStream {
    match crate_name::dependencies().and_then(|dependencies| dependencies.framework) {
        Some(name) => {
            // Cargo allows a keyword here.
            let name = if syn::parse_str::<Ident>(&name).is_ok() {
                Ident::new(&name, span)
            } else {
                Ident::new_raw(&name, span)
            };
            quote_spanned!(span=> ::#name::__private)
        }
        // It comes through another crate, and the prelude has this name.
        None => quote_spanned!(span=> jvmti_agent::__private),
    }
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
    let (mut handlers, mut clashes) = (Vec::new(), TokenStream::new());
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let marks = marks::take(&mut method.attrs);
        for (index, mark) in marks.iter().enumerate() {
            let twice = || Error::new_spanned(&mark.written, "a handler takes `#[jvmti_event]` once");
            for earlier in &marks[..index] {
                let (conditions, error) =
                    (earlier.conditions.iter().chain(&mark.conditions), twice().into_compile_error());
                clashes.extend(quote!(#[cfg(all(#(#conditions),*))] const _: () = { #error };));
            }
            match Handler::parse_method(mark, method) {
                Ok(handler) => handlers.push(handler),
                Err(error) => errors.push(error),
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
    errors.into_iter().fold(quote!(#block #listener #clashes), with_error)
}

fn with_error(mut tokens: TokenStream, error: Error) -> TokenStream {
    error.into_compile_error().to_tokens(&mut tokens);
    tokens
}
