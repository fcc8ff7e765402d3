//! Turns checked handlers into an `impl Listener`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    GenericArgument, GenericParam, Generics, Ident, ImplItem, ItemFn, ItemImpl, PathArguments, Type,
    parse_quote,
};

use super::handler::Handler;
use super::{parameters, private};

/// The function, and a listener type of the same name. Types and functions have separate namespaces, so one
/// `use` brings in both.
pub(super) fn function(function: &ItemFn, handlers: &[Handler]) -> TokenStream {
    let (vis, name) = (&function.vis, &function.sig.ident);
    let private = private(Span::call_site());
    // With the macro's span, the type draws no lint: not for its name, nor because it is never exported.
    let mut ty = name.clone();
    ty.set_span(Span::call_site().located_at(name.span()));
    let (infos, calls) = (infos(handlers, ""), calls(handlers, &TokenStream::new()));
    quote! {
        #function

        #[doc(hidden)]
        #[derive(::core::fmt::Debug, ::core::default::Default)]
        #vis struct #ty {}

        #[automatically_derived]
        impl #private::Listener for #ty {
            const PLAN: #private::Plan = #private::Plan { fields: &[], handlers: #infos, is_agent: false };

            #[inline(always)]
            fn dispatch<__Event: #private::Event>(&self, __delivery: &mut #private::Delivery<'_, __Event>) {
                #calls
            }
        }

        impl #private::Agent for #ty {
            fn load(_: &mut #private::Load<'_>) -> #private::Result<Self> {
                ::core::result::Result::Ok(Self {})
            }
        }
    }
}

/// With `has_fields`, the author says that the type has the derive.
pub(super) fn methods(block: &ItemImpl, handlers: &[Handler], has_fields: bool) -> TokenStream {
    let owner = match &*block.self_ty {
        Type::Path(ty) => ty.path.segments.last().map(|segment| format!("{}::", segment.ident.unraw())),
        _ => None,
    };
    let (ty, mut generics) = (block.self_ty.to_token_stream(), block.generics.clone());
    if !generics.params.is_empty() {
        generics.make_where_clause().predicates.push(parse_quote!(Self: 'static));
    }
    let plans = if has_fields { quote!(derived_plans) } else { quote!(plain_plans) };
    let listener = listener(&quote!(), &ty, &generics, &plans, &owner.unwrap_or_default(), handlers);
    let sign =
        generic_name(block).map(block_sign).map(|sign| quote!(const #sign: &str = ::core::module_path!();));
    let has_load =
        block.items.iter().any(|item| matches!(item, ImplItem::Fn(own) if own.sig.ident == "load"));
    let load = (!has_load).then(|| load(&ty, &generics));
    let (impl_generics, _, where_clause) = block.generics.split_for_impl();
    quote! {
        #listener
        #load
        #sign

        impl #impl_generics #ty #where_clause {
            pub(crate) const __HAS_BLOCK: bool = true;
        }
    }
}

/// The name of the constant by which the derive of a generic type finds a block in its own module.
pub(super) fn block_sign(ty: &Ident) -> Ident {
    format_ident!("__JVMTI_BLOCK_OF_{}", ty.unraw(), span = Span::call_site())
}

/// The type's name, if the block is for all instances of a generic type. A type has at most one such block.
fn generic_name(block: &ItemImpl) -> Option<&Ident> {
    let mut ty = &*block.self_ty;
    while let Type::Group(group) = ty {
        ty = &group.elem;
    }
    let Type::Path(ty) = ty else { return None };
    let segment = ty.path.segments.first().filter(|_| ty.path.segments.len() == 1)?;
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return None };
    let name = |param: &GenericParam| match param {
        GenericParam::Lifetime(param) => param.lifetime.to_string(),
        GenericParam::Type(param) => param.ident.to_string(),
        GenericParam::Const(param) => param.ident.to_string(),
    };
    let text = |argument: &GenericArgument| argument.to_token_stream().to_string();
    let (mut params, mut arguments) =
        (Vec::from_iter(block.generics.params.iter().map(name)), Vec::from_iter(list.args.iter().map(text)));
    params.sort();
    arguments.sort();
    (params == arguments).then_some(&segment.ident)
}

/// `impl Listener`: the fields that the derive saw, if any, and then the methods.
pub(super) fn listener(
    trait_arguments: &TokenStream,
    ty: &TokenStream,
    generics: &Generics,
    plans: &TokenStream,
    owner: &str,
    methods: &[Handler],
) -> TokenStream {
    let (infos, calls) = (infos(methods, owner), calls(methods, &quote!(Self::)));
    let (private, fields) = (private(Span::call_site()), quote!(Self::__FIELDS));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let arguments = if trait_arguments.is_empty() { &quote!(<false>) } else { trait_arguments };
    quote! {
        #[automatically_derived]
        impl #impl_generics #private::Listener #trait_arguments for #ty #where_clause {
            const PLAN: #private::Plan = #private::Plan {
                fields: #private::#plans::<Self, _>(#fields),
                handlers: #infos,
                is_agent: { use #private::NotAgent as _; #private::IsAgent::<Self>::YES },
            };

            fn register<'__a>(&'__a self, __tree: &mut #private::Tree<'__a>) {
                __tree.add(self, &<Self as #private::Listener #arguments>::PLAN, |__tree| #private::Fields::register(#fields, self, __tree));
            }

            #[inline(always)]
            fn dispatch<__Event: #private::Event>(&self, __delivery: &mut #private::Delivery<'_, __Event>) {
                #private::Fields::dispatch(#fields, self, __delivery);
                #calls
            }
        }
    }
}

/// An inherent `load`, which `Type::load(vm)` finds before the trait's. Nothing else could tell `vm` who is loading.
pub(super) fn load(ty: &TokenStream, generics: &Generics) -> TokenStream {
    let (private, mut generics) = (private(Span::call_site()), generics.clone());
    // With `for`, a bound that does not hold is no error, and the type may have a `load` of its own.
    generics.make_where_clause().predicates.push(parse_quote!(for<'__a> Self: #private::Agent));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    quote! {
        impl #impl_generics #ty #where_clause {
            #[doc(hidden)]
            pub fn load(__vm: &mut #private::Load<'_>) -> #private::Result<Self> {
                __vm.component()
            }
        }
    }
}

fn infos(handlers: &[Handler], owner: &str) -> TokenStream {
    let private = private(Span::call_site());
    let infos = handlers.iter().map(|handler| {
        let Handler { options, cfgs, .. } = handler;
        let (label, info) = (format!("{owner}{}", handler.name.unraw()), event_info(handler));
        let options = options.iter().map(|(name, value)| quote!(#name(#value)));
        let info =
            parameters::describe(handler, quote!(#private::HandlerInfo::new(#label, #info) #(.#options)*));
        quote!(#(#cfgs)* #info)
    });
    quote!(&[#(#infos),*])
}

fn calls(handlers: &[Handler], path: &TokenStream) -> TokenStream {
    handlers.iter().map(|handler| call(handler, path)).collect()
}

/// Every use of the event's type is this same expression, so that a wrong type gives one error.
fn event_info(handler: &Handler) -> TokenStream {
    let event = &handler.event;
    let private = private(event.span());
    quote_spanned!(event.span()=> <#event as #private::Event>::INFO)
}

fn call(handler: &Handler, path: &TokenStream) -> TokenStream {
    let Handler { name, cfgs, .. } = handler;
    let info = event_info(handler);
    let receiver = handler.has_receiver.then(|| quote!(self,));
    let returned = format_ident!("__returned", span = handler.output);
    let at_output = private(handler.output);
    let outcome = quote_spanned!(handler.output=> #at_output::Outcome::into_result(#returned));
    let (annotation, arguments) = parameters::pass(handler);
    // Values are read where the call is put together, so that they can stay in registers.
    let inline = annotation.is_some().then(|| quote!(#[inline(always)]));
    quote! {
        #(#cfgs)*
        if const { __Event::INFO.is(#info) } {
            __delivery.run(#inline |__event #annotation| {
                let #returned = #path #name(#receiver __event #arguments);
                #outcome
            });
        } else {
            __delivery.skip(1);
        }
    }
}
