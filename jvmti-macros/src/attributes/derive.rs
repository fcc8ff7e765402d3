//! `#[derive(Listener)]`: every field, in order.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Field, Member, Result, Type, parse_quote};

use super::{private, with_error};

pub(crate) fn derive(input: TokenStream) -> TokenStream {
    match syn::parse2::<DeriveInput>(input) {
        Ok(input) => match listeners(&input) {
            Ok(fields) => expand(&input, &fields),
            Err(error) => with_error(expand(&input, &[]), error),
        },
        Err(error) => error.into_compile_error(),
    }
}

fn listeners(input: &DeriveInput) -> Result<Vec<(Member, &Type)>> {
    let Data::Struct(data) = &input.data else {
        let message = "`Listener` is derived for a struct of listeners; use `Option` fields for alternatives";
        return Err(Error::new_spanned(&input.ident, message));
    };
    let mut fields = Vec::new();
    for (member, field) in data.fields.members().zip(&data.fields) {
        if !is_skipped(field)? {
            fields.push((member, &field.ty));
        }
    }
    Ok(fields)
}

fn is_skipped(field: &Field) -> Result<bool> {
    let mut skipped = false;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("listener")) {
        attribute.parse_nested_meta(|meta| {
            skipped = meta.path.is_ident("skip");
            if skipped { Ok(()) } else { Err(meta.error("unknown option; `#[listener]` takes `skip`")) }
        })?;
    }
    Ok(skipped)
}

fn expand(input: &DeriveInput, fields: &[(Member, &Type)]) -> TokenStream {
    let name = &input.ident;
    let members: Vec<_> = fields.iter().map(|(member, _)| member).collect();
    let listeners: Vec<_> = fields
        .iter()
        .map(|(_, ty)| {
            let private = private(ty.span());
            quote_spanned!(ty.span()=> <#ty as #private::Listener>)
        })
        .collect();
    let private = private(Span::call_site());
    let mut generics = input.generics.clone();
    if !generics.params.is_empty() {
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: 'static));
        for (_, ty) in fields {
            predicates.push(parse_quote!(#ty: #private::Listener));
        }
    }
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #impl_generics #private::Listener for #name #type_generics #where_clause {
            const PLAN: #private::Plan = #private::Plan::Group(&[#(#listeners::PLAN),*]);

            fn handler_set(&self, __handlers: &mut #private::HandlerSet) {
                #(#listeners::handler_set(&self.#members, __handlers);)*
            }

            fn parts<'__a>(&'__a self, __parts: &mut #private::Parts<'__a>) {
                __parts.push(self);
                #(#listeners::parts(&self.#members, __parts);)*
            }

            #[inline(always)]
            fn dispatch<__Event: #private::Event>(&self, __delivery: &mut #private::Delivery<'_, __Event>) {
                #(#listeners::dispatch(&self.#members, __delivery);)*
            }
        }
    }
}
