//! Makes one type of the list in `export_agent!`.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Path, Result, Token, Type};

use super::crate_name::dependencies;

/// The framework's `$crate`, and the list.
struct List(TokenTree, Punctuated<Entry, Token![,]>);

struct Entry {
    conditions: Vec<TokenStream>,
    ty: Type,
}

impl Parse for List {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (framework, _) = (input.parse()?, input.parse::<Token![;]>()?);
        if input.is_empty() {
            let message = "name the handlers or agents to export, as in `export_agent!(started)`";
            return Err(Error::new(Span::call_site(), message));
        }
        Ok(Self(framework, Punctuated::parse_terminated(input)?))
    }
}

impl Parse for Entry {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let condition = |attribute: &Attribute| match attribute.meta.require_list() {
            Ok(list) if list.path.is_ident("cfg") => Ok(list.tokens.clone()),
            _ => Err(Error::new_spanned(attribute, "an entry of `export_agent!` takes only `#[cfg(..)]`")),
        };
        let conditions = Attribute::parse_outer(input)?.iter().map(condition).collect::<Result<_>>()?;
        Ok(Self { conditions, ty: input.parse()? })
    }
}

pub(crate) fn agent_list(input: TokenStream) -> TokenStream {
    let List(framework, entries) = match syn::parse2(input) {
        Ok(list) => list,
        Err(error) => return error.into_compile_error(),
    };
    let private = quote!(#framework::__private);
    let (mut fallbacks, mut aliases, mut names) = (TokenStream::new(), TokenStream::new(), Vec::new());
    for (index, Entry { conditions, ty }) in entries.iter().enumerate() {
        let name = format_ident!("__Entry{index}", span = Span::call_site().located_at(ty.span()));
        let alias = match function_path(ty) {
            // An import takes the function's listener type if there is one. If not, the type around it shows.
            Some(path) => {
                fallbacks.extend(quote!(type #name = #private::Absent<true>;));
                let function = path.to_token_stream().to_string().replace(' ', "");
                let message = format!("`{function}` is not a handler: put `#[jvmti_event]` on that function");
                let is_forgotten = quote!(<#name as #private::Listener<false>>::__IS_FORGOTTEN);
                aliases.extend(
                    quote_spanned!(ty.span()=> const _: () = ::core::assert!(!#is_forgotten, #message);),
                );
                quote!(use #path as #name;)
            }
            None if conditions.is_empty() => {
                names.push(quote!(#ty));
                continue;
            }
            None => quote!(type #name = #ty;),
        };
        aliases.extend(quote! {
            #[cfg(all(#(#conditions),*))]
            #alias
            #[cfg(not(all(#(#conditions),*)))]
            type #name = #private::Absent<false>;
        });
        names.push(quote!(#name));
    }
    // Pairs, so that there can be more than a tuple has room for.
    let agent = names.into_iter().rev().reduce(|rest, first| quote!((#first, #rest)));
    quote! {
        const _: () = {
            #fallbacks
            const _: () = {
                #aliases
                #framework::__export!(#agent);
            };
        };
    }
}

/// The path, if it looks like a function's and can be imported. That is ambiguous for a name which a crate has too.
fn function_path(ty: &Type) -> Option<&Path> {
    const TAKEN: [&str; 8] =
        ["std", "core", "alloc", "jni", "jvmti_agent", "clippy", "rustfmt", "diagnostic"];
    let path = match ty {
        Type::Group(group) => return function_path(&group.elem),
        Type::Path(ty) if ty.qself.is_none() => &ty.path,
        _ => return None,
    };
    let crates = dependencies()?.names;
    let is_taken =
        |name: &Ident| TAKEN.iter().any(|taken| name == taken) || crates.iter().any(|taken| name == taken);
    let name = &path.segments.last()?.ident;
    let is_plain = path.segments.iter().all(|segment| segment.arguments.is_none());
    (is_plain && name.to_string().starts_with(char::is_lowercase) && !is_taken(name)).then_some(path)
}
