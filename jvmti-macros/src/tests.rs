//! The files in `expanded/` are what the macros give. With `EXPANDED=overwrite`, the tests write them anew.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;

use crate::attributes;
use crate::generate::events;

/// The tokens, without the commas that rustfmt adds and removes.
fn flatten(tokens: TokenStream) -> Vec<String> {
    let one = |token| match token {
        TokenTree::Group(group) => {
            [vec![format!("{:?}", group.delimiter())], flatten(group.stream())].concat()
        }
        TokenTree::Punct(comma) if comma.as_char() == ',' => Vec::new(),
        TokenTree::Literal(literal) => match syn::Lit::new(literal.clone()) {
            syn::Lit::Str(text) => vec![text.value()],
            _ => vec![literal.to_string()],
        },
        other => vec![other.to_string()],
    };
    tokens.into_iter().flat_map(one).collect()
}

fn assert_expanded(name: &str, source: &str, expansion: TokenStream) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("expanded").join(name);
    if env::var_os("EXPANDED").is_some_and(|value| value == "overwrite") {
        let head: String = source.lines().map(|line| format!("// {line}\n")).collect();
        fs::write(&path, format!("// The expansion of:\n//\n{head}\n{expansion}")).unwrap();
        assert!(Command::new("rustfmt").args(["--edition", "2024"]).arg(&path).status().unwrap().success());
    }
    let kept = fs::read_to_string(&path).unwrap().parse().unwrap();
    assert!(
        flatten(kept) == flatten(expansion),
        "{name} is out of date; run `EXPANDED=overwrite cargo test -p jvmti-macros`"
    );
}

#[test]
fn three_events_give_a_callback_struct_typed_access_and_dispatch_functions() {
    let spec = jvmti_spec::parse_events(include_str!("../expanded/three.spec")).unwrap();
    let parts = [events::callbacks(&spec), events::keys(&spec), events::dispatch(&spec)];
    assert_expanded("table.rs", "three.spec", quote!(#(#parts)*));
}

#[test]
fn a_handler_gives_a_listener() {
    let handler = "fn started(event: &VmInit) -> Result<()> { greet(event.thread()) }";
    let expansion = attributes::event(TokenStream::new(), handler.parse().unwrap());
    assert_expanded("handler.rs", &format!("#[jvmti_event]\n{handler}"), expansion);
}
