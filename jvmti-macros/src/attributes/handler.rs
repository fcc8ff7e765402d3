//! Reads and checks one handler. Types are left to the compiler.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, Error, Expr, ExprLit, FnArg, GenericParam, Ident, ImplItemFn, Lit, Meta, Pat, PatType,
    ReceiverKind, Result, ReturnType, Safety, Signature, Type, parse_quote,
};

use super::marks::Mark;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Function,
    Method,
}

pub(super) struct Handler {
    pub(super) name: Ident,
    pub(super) event: Type,
    /// Those after the event, each with its name if it has one.
    pub(super) parameters: Vec<(String, PatType)>,
    pub(super) has_receiver: bool,
    pub(super) output: Span,
    /// The options, each of which is a method of `HandlerInfo`.
    pub(super) options: Vec<(Ident, Option<Expr>)>,
    pub(super) cfgs: Vec<Attribute>,
}

impl Handler {
    pub(super) fn parse_method(mark: &Mark, method: &ImplItemFn) -> Result<Self> {
        let options = match &mark.meta {
            Meta::Path(_) => TokenStream::new(),
            meta => meta.require_list()?.tokens.clone(),
        };
        let mut handler = Self::parse(options, &method.sig, &method.attrs, &method.block, Kind::Method)?;
        handler.cfgs.extend(mark.conditions.iter().map(|condition| parse_quote!(#[cfg(#condition)])));
        Ok(handler)
    }

    pub(super) fn parse(
        options: TokenStream,
        signature: &Signature,
        attrs: &[Attribute],
        body: &Block,
        kind: Kind,
    ) -> Result<Self> {
        check_receiver(signature, kind)?;
        check_qualifiers(signature)?;
        let is_called = |(methods, _): &(&[&str], &str)| calls(body.to_token_stream(), methods);
        let implied = IMPLIED
            .into_iter()
            .filter(is_called)
            .map(|(_, option)| (Ident::new(option, Span::call_site()), None));
        let event = event_type(signature)?;
        Ok(Self {
            name: signature.ident.clone(),
            parameters: parameters(signature, &event)?,
            event,
            has_receiver: signature.receiver().is_some(),
            output: match &signature.output {
                ReturnType::Default => signature.ident.span(),
                ReturnType::Type(_, ty) => ty.span(),
            },
            options: parse_options(options)?.into_iter().chain(implied).collect(),
            cfgs: attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect(),
        })
    }
}

fn parse_options(tokens: TokenStream) -> Result<Vec<(Ident, Option<Expr>)>> {
    const FLAGS: [&str; 7] = ["changes", "manual", "once", "optional", "outermost", "reentrant", "replay"];
    const VALUED: [(&str, &str); 5] = [
        ("cpu", "10ms"),
        ("wall", "10ms"),
        ("line", "Shop.java:9"),
        ("methods", "com.acme.*.handle*"),
        ("min", "1ms"),
    ];
    let mut options: Vec<(Ident, Option<Expr>)> = Vec::new();
    let parser = syn::meta::parser(|meta| {
        let example =
            VALUED.iter().find(|(option, _)| meta.path.is_ident(option)).map(|(_, example)| example);
        if meta.path.is_ident("crate") {
            return Err(meta.error("write `crate = path` once, on a free function or in `#[jvmti_listener]`"));
        }
        let known = |name: &&Ident| example.is_some() || FLAGS.iter().any(|option| *name == option);
        let Some(name) = meta.path.get_ident().filter(known) else {
            return Err(meta.error(
                "unknown option; `#[jvmti_event]` takes `manual`, `optional`, `reentrant`, `replay`, `methods`, `min`, `outermost`, `changes`, `line`, `once`, `cpu` and `wall`",
            ));
        };
        if options.iter().any(|(other, _)| other == name) {
            return Err(meta.error(format!("`{name}` is given twice")));
        }
        let value = example.map(|example| {
            let value = meta.value().and_then(|value| value.parse()).ok();
            let message = format!("`{name}` takes a string or a constant, as in `{name} = \"{example}\"`");
            value.filter(may_be_text).ok_or_else(|| meta.error(message))
        });
        if value.is_none() && !meta.input.is_empty() && !meta.input.peek(syn::Token![,]) {
            return Err(meta.error(format!("`{name}` takes no value")));
        }
        options.push((name.clone(), value.transpose()?));
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(options)
}

/// Woven code passes only what a handler needs. These methods of an event ask for more, through these of `HandlerInfo`.
const IMPLIED: [(&[&str], &str); 3] = [
    (&["this"], "reads_this"),
    (&["arguments", "locals"], "reads_values"),
    (&["carry", "carried"], "carries"),
];

/// Whether `.name` or `::name` is among the tokens.
fn calls(tokens: TokenStream, names: &[&str]) -> bool {
    let mut is_member = false;
    tokens.into_iter().any(|token| {
        let is_separator = matches!(&token, TokenTree::Punct(punct) if matches!(punct.as_char(), '.' | ':'));
        match (std::mem::replace(&mut is_member, is_separator), token) {
            (_, TokenTree::Group(group)) => calls(group.stream(), names),
            (true, TokenTree::Ident(name)) => names.iter().any(|other| name == other),
            _ => false,
        }
    })
}

/// A string, a constant or a macro. Anything else is more likely a pattern without its quotes.
fn may_be_text(value: &Expr) -> bool {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(_), .. }) | Expr::Macro(_) | Expr::Call(_) | Expr::Const(_) => true,
        Expr::Group(group) => may_be_text(&group.expr),
        Expr::Path(path) => {
            path.path.segments.last().is_some_and(|last| !last.ident.to_string().contains(char::is_lowercase))
        }
        _ => false,
    }
}

fn check_receiver(signature: &Signature, kind: Kind) -> Result<()> {
    let Some(receiver) = signature.receiver() else { return Ok(()) };
    let message = match (kind, &receiver.kind) {
        (Kind::Function, _) => "a handler that takes `self` needs `#[jvmti_listener]` on its `impl` block",
        (Kind::Method, ReceiverKind::Reference(_, _, None)) => return Ok(()),
        (Kind::Method, _) => {
            "a handler takes `&self`, because events arrive on many threads at once; \
             keep what it changes in an atomic or a `Mutex`"
        }
    };
    Err(Error::new_spanned(receiver, message))
}

fn check_qualifiers(signature: &Signature) -> Result<()> {
    if let Some(keyword) = &signature.asyncness {
        return Err(Error::new_spanned(
            keyword,
            "a handler cannot be `async`: the JVM waits for it on the event's thread",
        ));
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        return Err(Error::new_spanned(
            keyword,
            "a handler cannot be `unsafe`: nobody could uphold its conditions",
        ));
    }
    if let Some(abi) = &signature.abi {
        return Err(Error::new_spanned(abi, "a handler is a plain Rust function: remove `extern`"));
    }
    match signature.generics.params.iter().find(|param| !matches!(param, GenericParam::Lifetime(_))) {
        Some(param) => Err(Error::new_spanned(
            param,
            "a handler cannot be generic: its parameter's type selects the event",
        )),
        None => Ok(()),
    }
}

const ONE_EVENT: &str = "a handler takes exactly one event, such as `event: &VmInit`";

fn typed_inputs(signature: &Signature) -> impl Iterator<Item = &PatType> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(param) => Some(param),
        FnArg::Receiver(_) => None,
    })
}

/// An event that goes by its own name gets one error here if it has no parameters. Behind an alias it gets the compiler's.
fn parameters(signature: &Signature, event: &Type) -> Result<Vec<(String, PatType)>> {
    let Some(first) = typed_inputs(signature).nth(1) else { return Ok(Vec::new()) };
    let is_named = |name: &str| matches!(event, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == name));
    if jvmti_spec::events().iter().flat_map(|spec| spec.all()).any(|event| is_named(&event.type_name()))
        || jvmti_spec::synthetic()
            .iter()
            .flatten()
            .any(|event| event.parameters.is_none() && is_named(&event.name))
    {
        return Err(Error::new_spanned(first, format!("{ONE_EVENT}; the event's arguments are its methods")));
    }
    let name = |param: &PatType| match &*param.pat {
        Pat::Ident(pat) => pat.ident.unraw().to_string(),
        _ => String::new(),
    };
    Ok(typed_inputs(signature).skip(1).map(|param| (name(param), param.clone())).collect())
}

fn event_type(signature: &Signature) -> Result<Type> {
    let param = typed_inputs(signature)
        .next()
        .ok_or_else(|| Error::new(signature.paren_token.span.join(), ONE_EVENT))?;
    let mut ty = &*param.ty;
    while let Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) = ty {
        ty = elem;
    }
    let message = match ty {
        Type::Reference(reference)
            if reference.lifetime.as_ref().is_some_and(|lifetime| lifetime.ident == "static") =>
        {
            "an event lasts only as long as its callback: remove `'static`"
        }
        Type::Reference(reference) if matches!(*reference.elem, Type::ImplTrait(_)) => ONE_EVENT,
        Type::Reference(reference) if reference.mutability.is_none() => return Ok((*reference.elem).clone()),
        _ => "a handler takes its event by shared reference, such as `event: &VmInit`",
    };
    Err(Error::new_spanned(ty, message))
}
