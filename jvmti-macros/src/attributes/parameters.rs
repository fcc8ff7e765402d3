//! A handler's parameters after its event, which stand for Java's values.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::PatType;
use syn::spanned::Spanned;

use super::handler::Handler;
use super::private;

/// Adds them to the handler's `HandlerInfo`. Each is checked by a call of its own, so that an error points at it.
pub(super) fn describe(handler: &Handler, info: TokenStream) -> TokenStream {
    if handler.parameters.is_empty() {
        return info;
    }
    let (event, private) = (without_lifetimes(handler.event.to_token_stream()), private(Span::call_site()));
    let parameters = handler.parameters.iter().map(|(name, param)| {
        let (ty, from_java) = (without_lifetimes(param.ty.to_token_stream()), from_java(param));
        let text = param.ty.to_token_stream().to_string().replace(' ', "");
        quote!(#private::Parameter::new(#name, #text, #from_java::DESCRIPTOR, #private::JavaName::<#ty>::OF.get()))
    });
    let all = quote!(const { use #private::UnknownName as _; &[#(#parameters),*] });
    let info = quote!(#info.parameters(#all, <#event as #private::TakesParameters>::IS_BY_NAME));
    // In one expression, the error comes before each use of the plan can add a note to it.
    handler.parameters.iter().enumerate().fold(info, |info, (index, (_, param))| {
        // One span cannot be made from two, so the call begins at the pattern and ends at the type.
        let last = param.ty.to_token_stream().into_iter().last().map_or(param.span(), |token| token.span());
        let (private, arguments) = (super::private(param.pat.span()), quote_spanned!(last=> (#info, #index)));
        quote_spanned!(param.pat.span()=> #private::check_parameter #arguments)
    })
}

/// The type of the closure's `__event`, and the arguments that follow that in the call.
pub(super) fn pass(handler: &Handler) -> (Option<TokenStream>, TokenStream) {
    let (event, private) = (without_lifetimes(handler.event.to_token_stream()), private(Span::call_site()));
    let arguments = handler.parameters.iter().enumerate().map(|(index, (_, param))| {
        let (ty, from_java) = (without_lifetimes(param.ty.to_token_stream()), from_java(param));
        let name = quote!({ use #private::UnknownName as _; #private::JavaName::<#ty>::OF });
        quote!(, #from_java::read(#private::Hooked::parameter(__event, #index)?, #name)?)
    });
    ((!handler.parameters.is_empty()).then(|| quote!(: &#event)), arguments.collect())
}

/// Every use of a parameter's type is this same expression, so that a wrong type gives one error.
fn from_java(param: &PatType) -> TokenStream {
    let (ty, private) = (without_lifetimes(param.ty.to_token_stream()), private(param.ty.span()));
    quote_spanned!(param.ty.span()=> <#ty as #private::FromJava>)
}

/// The handler's own lifetimes mean nothing outside it.
fn without_lifetimes(tokens: TokenStream) -> TokenStream {
    let mut is_lifetime = false;
    let replace = |token| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut is_lifetime, is_quote), token) {
            (true, TokenTree::Ident(name)) => Ident::new("_", name.span()).into(),
            (_, TokenTree::Group(old)) => {
                let mut group = Group::new(old.delimiter(), without_lifetimes(old.stream()));
                group.set_span(old.span());
                group.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_iter().map(replace).collect()
}
