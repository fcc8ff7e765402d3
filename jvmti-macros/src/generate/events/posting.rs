//! The posting functions of `TestVm`: an event's safe arguments, checked and made raw.

use jvmti_spec::{Accessor, Event, EventParam, Events, ParamType};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{params, snake_ident, type_ident};

pub(crate) fn posting(spec: &Events) -> TokenStream {
    let functions = spec.all().map(function);
    quote!(impl TestVm { #(#functions)* })
}

fn function(event: &Event) -> TokenStream {
    let (ty, name) = (type_ident(event), snake_ident(event));
    let dispatch = format_ident!("dispatch_{name}");
    let find = |ty| event.params.iter().find(|param| param.ty == ty).map(ident);
    let declarations = event.params.iter().filter_map(|param| {
        if has_code(event) && param.name == "code_address" {
            return Some(quote!(code: &[u8]));
        }
        let (name, ty) = (ident(param), safe_type(event, param)?);
        Some(if is_optional(param) { quote!(#name: Option<#ty>) } else { quote!(#name: #ty) })
    });
    let (names, values) = (params::names(event), event.params.iter().map(|param| raw_value(event, param)));
    let thread = find(ParamType::Thread).map_or(quote!(::core::ptr::null_mut()), |thread| quote!(#thread));
    let mut doc = format!("Posts [`{ty}`](crate::events::{ty}).");
    let (mut before, mut returns, mut result) = (quote!(), quote!(), quote!());
    if let (Some(bytes), Some(_)) = (find(ParamType::Bytes), find(ParamType::BytesOut)) {
        doc += " Gives the bytes that the JVM would use.";
        (before, returns) = (quote!(let mut output = NewBytes::new(#bytes);), quote!(-> Vec<u8>));
        result = quote!(output.finish(self));
    } else if let (Some(address), Some(_)) = (find(ParamType::MutAddress), find(ParamType::AddressOut)) {
        doc += " Gives the address that the JVM would use.";
        before = quote!(let mut output = ::core::ptr::without_provenance_mut(#address););
        (returns, result) = (quote!(-> usize), quote!(output.addr()));
    } else if let (Some(value), None) = (find(ParamType::Value), find(ParamType::Char)) {
        before = quote!(self.check_return(method, was_popped_by_exception, #value););
    }
    if has_code(event) {
        doc += " The code's address and size are those of `code`.";
    }
    if find(ParamType::AddressMap).is_some() {
        doc += " The map holds addresses and their bytecode indexes.";
    }
    // What a pointer refers to is a temporary of the `match`, and so outlasts the dispatch.
    quote! {
        #[doc = #doc]
        #[track_caller]
        #[allow(clippy::too_many_arguments, clippy::match_single_binding)]
        pub fn #name(&self, #(#declarations),*) #returns {
            #before
            match (#(#values,)*) {
                // SAFETY: each handle is this VM's, and each pointer is valid for the call.
                (#(#names,)*) => self.post::<events::#ty>(#thread, |handler| unsafe { handler.#dispatch(#(#names),*) }),
            }
            #result
        }
    }
}

fn ident(param: &EventParam) -> proc_macro2::Ident {
    format_ident!("{}", param.name)
}

/// An agent may read an event's machine code, so a test gives bytes, and never an address of its choice.
fn has_code(event: &Event) -> bool {
    event.params.iter().any(|param| param.name == "code_size")
}

/// A slice that may be null is just empty.
fn is_optional(param: &EventParam) -> bool {
    param.nullable && param.length.is_none()
}

/// The slice whose length `param` is.
fn measured<'a>(event: &'a Event, param: &EventParam) -> Option<&'a EventParam> {
    event.params.iter().find(|slice| slice.length.as_ref() == Some(&param.name))
}

/// The type in which a test gives `param`, unless it follows from the others.
fn safe_type(event: &Event, param: &EventParam) -> Option<TokenStream> {
    if param.accessor == Accessor::Hidden || measured(event, param).is_some() || param.name == "code_size" {
        return None;
    }
    Some(match param.ty {
        ParamType::Thread => quote!(Thread),
        ParamType::Class => quote!(Class),
        ParamType::Object => quote!(Object),
        ParamType::Method => quote!(MethodId),
        ParamType::Field => quote!(FieldId),
        ParamType::Int if param.view.is_some() => quote!(usize),
        ParamType::Long if param.view.is_some() => quote!(u64),
        ParamType::Int => quote!(i32),
        ParamType::Location | ParamType::Long => quote!(i64),
        ParamType::Boolean => quote!(bool),
        ParamType::Value => quote!(JValue<'_>),
        ParamType::Text => quote!(&str),
        ParamType::Bytes => quote!(&[u8]),
        ParamType::AddressMap => quote!(&[(usize, i64)]),
        ParamType::Address | ParamType::MutAddress => quote!(usize),
        ParamType::JniEnv
        | ParamType::Char
        | ParamType::IntOut
        | ParamType::BytesOut
        | ParamType::AddressOut => return None,
    })
}

fn raw_value(event: &Event, param: &EventParam) -> TokenStream {
    let name = ident(param);
    if let Some(slice) = measured(event, param).map(ident) {
        return quote!(size(#slice.len()));
    }
    match param.ty {
        ParamType::Int if param.name == "code_size" => quote!(size(code.len())),
        ParamType::Address if has_code(event) && param.name == "code_address" => quote!(code.as_ptr().cast()),
        ParamType::JniEnv => quote!(self.jni()),
        ParamType::Thread | ParamType::Class | ParamType::Object | ParamType::Method | ParamType::Field => {
            quote!(self.own(#name).cast())
        }
        ParamType::Int if param.view.is_some() => quote!(size(#name)),
        ParamType::Long if param.view.is_some() => quote!(i64::try_from(#name).expect("a size below 2^63")),
        ParamType::Int | ParamType::Location | ParamType::Long | ParamType::Boolean => quote!(#name),
        ParamType::Char => quote!(self.field_tag(field, new_value)),
        ParamType::Value => quote!(self.value(#name)),
        ParamType::Text => quote!(Text::new(#name).as_ptr()),
        ParamType::Bytes => quote!(#name.as_ptr()),
        ParamType::AddressMap => quote!(address_map(#name).as_ptr()),
        ParamType::Address if param.accessor == Accessor::Hidden => quote!(::core::ptr::null()),
        ParamType::Address => quote!(::core::ptr::without_provenance(#name)),
        ParamType::MutAddress => quote!(::core::ptr::without_provenance_mut(#name)),
        ParamType::IntOut => quote!(&raw mut output.length),
        ParamType::BytesOut => quote!(&raw mut output.bytes),
        ParamType::AddressOut => quote!(&raw mut output),
    }
}
