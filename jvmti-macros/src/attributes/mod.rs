//! The macros that an agent's author writes.

mod agent_list;
mod crate_name;
mod derive;
mod expand;
mod framework;
mod handler;
mod marks;
mod parameters;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Error, ImplItem, ItemFn, ItemImpl};

pub(crate) use self::agent_list::agent_list;
pub(crate) use self::derive::derive;
use self::framework::private;
use self::handler::{Handler, Kind};

pub(crate) fn event(options: TokenStream, item: TokenStream) -> TokenStream {
    let (path, options) = framework::split_option(options);
    framework::expand("jvmti_event", path, || function(options, item))
}

pub(crate) fn listener(options: TokenStream, item: TokenStream) -> TokenStream {
    let (path, options) = framework::split_option(options);
    framework::expand("jvmti_listener", path, || block(options, item))
}

/// `#[jvmti_event]` on a free function. A mistake still leaves the function and its listener type, so that it
/// gives one error.
fn function(options: TokenStream, item: TokenStream) -> TokenStream {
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
fn block(options: TokenStream, item: TokenStream) -> TokenStream {
    let misplaced = || {
        let message = "`#[jvmti_listener]` goes on a type's own `impl` block, as in `impl MyAgent { .. }`";
        Error::new(Span::call_site(), message)
    };
    let Ok(mut block) = syn::parse2::<ItemImpl>(item.clone()) else { return with_error(item, misplaced()) };
    let mut errors = Vec::new();
    let has_fields = options.to_string().trim_end_matches([',', ' ']) == "with_fields";
    if !options.is_empty() && !has_fields {
        errors.push(Error::new_spanned(
            options,
            "`#[jvmti_listener]` takes only `with_fields` and `crate = path`",
        ));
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
    let listener = expand::methods(&block, &handlers, has_fields);
    errors.into_iter().fold(quote!(#block #listener #clashes), with_error)
}

fn with_error(mut tokens: TokenStream, error: Error) -> TokenStream {
    error.into_compile_error().to_tokens(&mut tokens);
    tokens
}
