//! Reads and checks one handler. Types are left to the compiler.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, Error, FnArg, GenericParam, Ident, ImplItemFn, LitStr, Meta, ReceiverKind, Result,
    ReturnType, Safety, Signature, Type,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Function,
    Method,
}

pub(super) struct Handler {
    pub(super) name: Ident,
    pub(super) event: Type,
    pub(super) has_receiver: bool,
    pub(super) output: Span,
    /// The options, each of which is a method of `HandlerInfo`.
    pub(super) options: Vec<(Ident, Option<LitStr>)>,
    pub(super) cfgs: Vec<Attribute>,
}

pub(super) fn is_event_attribute(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == "jvmti_event")
}

impl Handler {
    pub(super) fn parse_method(mark: &Attribute, method: &ImplItemFn) -> Result<Self> {
        let options = match &mark.meta {
            Meta::Path(_) => TokenStream::new(),
            meta => meta.require_list()?.tokens.clone(),
        };
        Self::parse(options, &method.sig, &method.attrs, &method.block, Kind::Method)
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
        let reads_this =
            calls_this(body.to_token_stream()).then(|| (Ident::new("reads_this", Span::call_site()), None));
        Ok(Self {
            name: signature.ident.clone(),
            event: event_type(signature)?,
            has_receiver: signature.receiver().is_some(),
            output: match &signature.output {
                ReturnType::Default => signature.ident.span(),
                ReturnType::Type(_, ty) => ty.span(),
            },
            options: parse_options(options)?.into_iter().chain(reads_this).collect(),
            cfgs: attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect(),
        })
    }
}

fn parse_options(tokens: TokenStream) -> Result<Vec<(Ident, Option<LitStr>)>> {
    const FLAGS: [&str; 4] = ["manual", "optional", "reentrant", "replay"];
    const VALUED: [(&str, &str); 2] = [("methods", "com.acme.*.handle*"), ("min", "1ms")];
    let mut options: Vec<(Ident, Option<LitStr>)> = Vec::new();
    let parser = syn::meta::parser(|meta| {
        let example =
            VALUED.iter().find(|(option, _)| meta.path.is_ident(option)).map(|(_, example)| example);
        let known = |name: &&Ident| example.is_some() || FLAGS.iter().any(|option| *name == option);
        let Some(name) = meta.path.get_ident().filter(known) else {
            return Err(meta.error(
                "unknown option; `#[jvmti_event]` takes `manual`, `optional`, `reentrant`, `replay`, `methods` and `min`",
            ));
        };
        if options.iter().any(|(other, _)| other == name) {
            return Err(meta.error(format!("`{name}` is given twice")));
        }
        let value = example.map(|example| {
            let value = meta.value().and_then(|value| value.parse());
            value.map_err(|_| meta.error(format!("`{name}` takes a string, as in `{name} = \"{example}\"`")))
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

/// Whether `.this` or `::this` is among the tokens. Woven code keeps `this` only for a handler that needs it.
fn calls_this(tokens: TokenStream) -> bool {
    let mut is_member = false;
    tokens.into_iter().any(|token| {
        let is_separator = matches!(&token, TokenTree::Punct(punct) if matches!(punct.as_char(), '.' | ':'));
        match (std::mem::replace(&mut is_member, is_separator), token) {
            (_, TokenTree::Group(group)) => calls_this(group.stream()),
            (true, TokenTree::Ident(name)) => name == "this",
            _ => false,
        }
    })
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

fn event_type(signature: &Signature) -> Result<Type> {
    const ONE_EVENT: &str = "a handler takes exactly one event, such as `event: &VmInit`";
    let mut params = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(param) => Some(param),
        FnArg::Receiver(_) => None,
    });
    let param = params.next().ok_or_else(|| Error::new(signature.paren_token.span.join(), ONE_EVENT))?;
    if let Some(extra) = params.next() {
        return Err(Error::new_spanned(extra, format!("{ONE_EVENT}; the event's arguments are its methods")));
    }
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
