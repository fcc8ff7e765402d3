//! An event's parameters as raw Rust. The expansions have `sys` in scope.

use jvmti_spec::{Event, ParamType};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

pub(super) fn names(event: &Event) -> Vec<Ident> {
    event.params.iter().map(|param| format_ident!("{}", param.name)).collect()
}

/// `name: type` for each parameter.
pub(super) fn declarations(event: &Event) -> Vec<TokenStream> {
    let types = event.params.iter().map(|param| raw_type(param.ty));
    names(event).iter().zip(types).map(|(name, ty)| quote!(#name: #ty)).collect()
}

fn raw_type(ty: ParamType) -> TokenStream {
    match ty {
        ParamType::JniEnv => quote!(*mut sys::JNIEnv),
        ParamType::Thread
        | ParamType::Class
        | ParamType::Object
        | ParamType::Method
        | ParamType::Field
        | ParamType::Location
        | ParamType::Int
        | ParamType::Long
        | ParamType::Boolean
        | ParamType::Value => {
            let name = format_ident!("{}", ty.c_name());
            quote!(sys::#name)
        }
        ParamType::Char => quote!(::core::ffi::c_char),
        ParamType::Text => quote!(*const ::core::ffi::c_char),
        ParamType::Bytes => quote!(*const u8),
        ParamType::AddressMap => quote!(*const sys::jvmtiAddrLocationMap),
        ParamType::Address => quote!(*const ::core::ffi::c_void),
        ParamType::MutAddress => quote!(*mut ::core::ffi::c_void),
        ParamType::IntOut => quote!(*mut sys::jint),
        ParamType::BytesOut => quote!(*mut *mut u8),
        ParamType::AddressOut => quote!(*mut *mut ::core::ffi::c_void),
    }
}
