//! The raw side of events: callback types, argument structs, the callback table and typed dispatch.

use jvmti_spec::{Event, Events, FIRST_EVENT, snake_case};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{abi, callback_ident, params, snake_ident, type_ident};

pub(crate) fn callbacks(spec: &Events) -> TokenStream {
    let slots = spec.events.len() + spec.reserved.len();
    let fields = (FIRST_EVENT..).take(slots).map(|number| {
        if let Some(event) = spec.events.iter().find(|event| event.number == number) {
            let (field, callback) = (snake_ident(event), callback_ident(event));
            quote!(#field: Option<raw::#callback>)
        } else {
            let field = format_ident!("reserved{number}");
            quote!(#field: Option<unsafe extern "system" fn()>)
        }
    });
    let raw = spec.all().map(raw_types);
    let impls = spec.events.iter().map(slot_access);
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

        #(#impls)*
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

fn slot_access(event: &Event) -> TokenStream {
    let (ty, field, callback) = (type_ident(event), snake_ident(event), callback_ident(event));
    let (names, declarations) = (params::names(event), params::declarations(event));
    let slot = event.slot() as usize;
    let dispatch = format_ident!("dispatch_{}", snake_case(&event.name));
    let doc = format!("Calls the callback of [`{ty}`](crate::events::{ty}), if there is one.");
    quote! {
        const _: () = assert!(::core::mem::offset_of!(EventCallbacks, #field) == #slot * size_of::<*const ()>());

        impl RawEvent for crate::events::#ty {
            type Callback = raw::#callback;
            const SLOT: usize = #slot;

            #[inline]
            fn callback(table: &EventCallbacks) -> Option<Self::Callback> { table.#field }

            #[inline]
            fn callback_mut(table: &mut EventCallbacks) -> &mut Option<Self::Callback> { &mut table.#field }

            #[inline(always)]
            unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args) {
                // SAFETY: the caller's promise is the same.
                unsafe { callback(env, #(args.#names),*) }
            }
        }

        impl EventCallbacks {
            #[doc = #doc]
            ///
            /// # Safety
            /// The arguments must be what JVMTI promises the callback, and it must be fit to run now.
            #[inline]
            #[allow(clippy::too_many_arguments)]
            pub unsafe fn #dispatch(&self, jvmti_env: *mut sys::jvmtiEnv, #(#declarations),*) {
                if let Some(callback) = self.#field {
                    // SAFETY: the caller vouches for the arguments and the callback.
                    unsafe { callback(jvmti_env, #(#names),*) }
                }
            }
        }
    }
}
