//! The raw side of events: callback types, argument structs and the callback table.

use jvmti_spec::{Event, Events, FIRST_EVENT};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{abi, callback_ident, params, snake_ident, type_ident};

pub(crate) fn callbacks(spec: &Events) -> TokenStream {
    let slots = spec.events.len() + spec.reserved.len();
    let fields = (FIRST_EVENT..).take(slots).map(|number| {
        if let Some(event) = spec.events.iter().find(|event| event.number == number) {
            let (field, callback) = (snake_ident(event), callback_ident(event));
            quote!(pub(crate) #field: Option<raw::#callback>)
        } else {
            let field = format_ident!("reserved{number}");
            quote!(#field: Option<unsafe extern "system" fn()>)
        }
    });
    let raw = spec.all().map(raw_types);

    quote! {
        /// The C callback type of each event, and a struct of its arguments.
        #[allow(non_camel_case_types)]
        pub mod raw {
            use crate::sys;
            #(#raw)*
        }

        /// One callback, or none, for each event. It has the layout of `jvmtiEventCallbacks`.
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct EventCallbacks { #(#fields),* }

        const _: () = assert!(size_of::<EventCallbacks>() == #slots * size_of::<*const ()>());


    }
}

fn raw_types(event: &Event) -> TokenStream {
    let (ty, callback) = (type_ident(event), callback_ident(event));
    let declarations = params::declarations(event);
    let callback_doc = format!("The C callback of [`{ty}`](crate::events::{ty}).");
    let args_doc = format!("The arguments of [`{callback}`], after the environment.");
    let docs = event
        .params
        .iter()
        .map(|param| format!("A `{}`{}.", param.ty.c_name(), if param.nullable { ", or null" } else { "" }));
    let abi = abi(event);
    quote! {
        #[doc = #callback_doc]
        pub type #callback = unsafe extern #abi fn(jvmti_env: *mut sys::jvmtiEnv, #(#declarations),*);

        #[doc = #args_doc]
        #[derive(Clone, Copy, Debug)]
        pub struct #ty { #(#[doc = #docs] pub #declarations),* }
    }
}
