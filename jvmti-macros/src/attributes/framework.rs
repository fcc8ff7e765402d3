//! The path by which an expansion reaches `jvmti-agent`. Procedural macros have no `$crate`.
//!
//! Where the framework is no dependency but comes through one, the path is that of an attribute: `jvmti-agent` has a
//! module of each one's name, which every import and re-export carries along.

use std::cell::RefCell;
use std::fs;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Item, Path, UsePath, UseTree};

use super::crate_name::dependencies;

thread_local! {
    /// That of the macro which is being expanded.
    static PATH: RefCell<TokenStream> = RefCell::default();
}

/// Runs the expansion of the macro `name`. `given` is its option `crate`.
pub(super) fn expand(
    name: &str,
    given: Option<Path>,
    expansion: impl FnOnce() -> TokenStream,
) -> TokenStream {
    // The derive shares its name with a trait, so it borrows an attribute's module.
    let module = Ident::new(if name == "Listener" { "jvmti_event" } else { name }, Span::call_site());
    PATH.set(match (given, dependency()) {
        (Some(given), _) => quote!(#given::#module),
        (None, Some(dependency)) => quote!(::#dependency),
        (None, None) => {
            let prefix = Span::call_site().source_text().and_then(|text| prefix(&text, name));
            let prefix = prefix.filter(|path| !path.is_empty()).or_else(|| imported_from(name));
            quote!(#prefix #module)
        }
    });
    let tokens = expansion();
    PATH.take();
    tokens
}

/// The path of `jvmti-agent`'s hidden module, reported at `span`.
pub(super) fn private(span: Span) -> TokenStream {
    let moved = |mut token: TokenTree| {
        let is_hygienic = matches!(&token, TokenTree::Ident(name) if name == "$crate");
        token.set_span(if is_hygienic { token.span().located_at(span) } else { span });
        token
    };
    let path: TokenStream = PATH.with_borrow(Clone::clone).into_iter().map(moved).collect();
    quote_spanned!(span=> #path::__private)
}

/// Takes `crate = path` out of an attribute's options. One that is malformed stays.
pub(super) fn split_option(options: TokenStream) -> (Option<Path>, TokenStream) {
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
    let (mut path, mut rest) = (None, TokenStream::new());
    for option in Vec::from_iter(options).split_inclusive(is_comma) {
        let found = match option {
            [TokenTree::Ident(key), TokenTree::Punct(mark), value @ ..]
                if key == "crate" && mark.as_char() == '=' =>
            {
                let value = value.iter().filter(|token| !is_comma(token)).cloned().collect();
                syn::parse::Parser::parse2(Path::parse_mod_style, value).ok()
            }
            _ => None,
        };
        match found {
            Some(found) if path.is_none() => path = Some(found),
            _ => rest.extend(option.iter().cloned()),
        }
    }
    (path, rest)
}

fn dependency() -> Option<Ident> {
    let name = dependencies()?.framework?;
    // Cargo allows a keyword here.
    Some(syn::parse_str(&name).unwrap_or_else(|_| Ident::new_raw(&name, Span::call_site())))
}

/// What comes before `name` in the text of an attribute, or of an entry in `derive` or `cfg_attr`.
fn prefix(text: &str, name: &str) -> Option<TokenStream> {
    let written = text.trim_start_matches(['#', '[']).split(['(', ']']).next()?;
    let mut path = syn::parse_str::<Path>(written).ok()?;
    // Where another macro wrote ours, the text may be anything.
    path.segments.last().filter(|last| last.ident == name)?;
    path.segments.pop();
    let (root, segments) = (path.leading_colon.to_token_stream(), path.segments.iter());
    Some(quote!(#root #(#segments::)*))
}

/// Where the file gets the derive from, if it names that but not `jvmti_event`, which then may not be in scope.
fn imported_from(name: &str) -> Option<TokenStream> {
    let is_derive = name == "Listener" && proc_macro::is_available();
    let file = is_derive.then(|| proc_macro::Span::call_site().local_file())??;
    let text = fs::read_to_string(file).ok().filter(|text| !text.contains("jvmti_event"))?;
    syn::parse_file(&text).ok()?.items.iter().find_map(|item| match item {
        Item::Use(import) => path_to(name, &import.tree),
        _ => None,
    })
}

fn path_to(name: &str, tree: &UseTree) -> Option<TokenStream> {
    match tree {
        UseTree::Path(UsePath { ident, tree, .. }) => path_to(name, tree).map(|rest| quote!(#ident::#rest)),
        UseTree::Group(group) => group.items.iter().find_map(|tree| path_to(name, tree)),
        UseTree::Name(last) if last.ident == name => Some(TokenStream::new()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_is_read_only_from_our_own_attribute() {
        for (text, expected) in [
            ("#[sdk::jvmti_event]", Some("sdk ::")),
            ("#[ ::sdk::agent::jvmti_event(methods = \"a]\")]", Some(":: sdk :: agent ::")),
            ("sdk::jvmti_event(manual)", Some("sdk ::")),
            ("#[jvmti_event]", Some("")),
            ("#[$crate::jvmti_event]", None),
            ("#[other::handler]", None),
        ] {
            assert_eq!(
                prefix(text, "jvmti_event").map(|path| path.to_string()).as_deref(),
                expected,
                "{text}"
            );
        }
    }
}
