//! Finds `#[jvmti_event]` on a method. The compiler has not yet resolved a `cfg_attr` around it.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token, parse_quote};

use proc_macro2::{TokenStream, TokenTree};

/// One `#[jvmti_event]`.
pub(super) struct Mark {
    pub(super) meta: Meta,
    /// The predicates of each `cfg_attr` around it.
    pub(super) conditions: Vec<TokenStream>,
    pub(super) written: Attribute,
}

/// Removes the marks, and leaves whatever shares a `cfg_attr` with one.
pub(super) fn take(attributes: &mut Vec<Attribute>) -> Vec<Mark> {
    let mut marks = Vec::new();
    attributes.retain_mut(|attribute| {
        let written = attribute.clone();
        let mut found = |meta, conditions| marks.push(Mark { meta, conditions, written: written.clone() });
        without_marks(attribute.meta.clone(), &[], &mut found).map(|rest| attribute.meta = rest).is_some()
    });
    marks
}

fn without_marks(
    meta: Meta,
    conditions: &[TokenStream],
    found: &mut dyn FnMut(Meta, Vec<TokenStream>),
) -> Option<Meta> {
    if meta.path().segments.last().is_some_and(|segment| segment.ident == "jvmti_event") {
        found(meta, conditions.to_vec());
        return None;
    }
    let Some((condition, inner)) = split_cfg_attr(&meta) else { return Some(meta) };
    let conditions = [conditions, std::slice::from_ref(&condition)].concat();
    let rest: Vec<_> = inner.into_iter().filter_map(|meta| without_marks(meta, &conditions, found)).collect();
    (!rest.is_empty()).then(|| parse_quote!(cfg_attr(#condition, #(#rest),*)))
}

/// One that is malformed is left to the compiler.
fn split_cfg_attr(meta: &Meta) -> Option<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let mut tokens =
        meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?.tokens.clone().into_iter();
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
    let condition = tokens.by_ref().take_while(|token| !is_comma(token)).collect();
    Some((condition, syn::parse::Parser::parse2(Punctuated::parse_terminated, tokens.collect()).ok()?))
}
