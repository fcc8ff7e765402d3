//! The key of each event, with its type-checked slot in the callback table and its dispatch function.

use jvmti_spec::{Event, Events, snake_case};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{callback_ident, params, snake_ident, type_ident};

pub(crate) fn keys(spec: &Events) -> TokenStream {
    let keys = spec.all().enumerate().map(|(index, event)| key(index, event));
    keys.chain(spec.events.iter().map(slot_access)).collect()
}

fn key(index: usize, event: &Event) -> TokenStream {
    let (ty, doc) = (type_ident(event), &event.doc);
    quote! {
        #[doc = #doc]
        #[derive(Debug)]
        pub enum #ty {}

        impl Sealed for #ty {}

        impl Event for #ty {
            const INFO: &'static EventInfo = &EventInfo::ALL[#index];
        }

        impl JvmEvent for #ty {
            type Args = raw::#ty;
        }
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

        impl RawEvent for #ty {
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
