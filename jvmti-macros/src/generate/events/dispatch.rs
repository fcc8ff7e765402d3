//! The dispatch functions of a VM's `EventHandler`.

use jvmti_spec::{Event, Events, ParamType};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{const_ident, params, snake_ident, type_ident};

pub(crate) fn dispatch(spec: &Events) -> TokenStream {
    let functions = spec.all().map(function);
    let deliveries = spec.extensions.iter().enumerate().map(|(index, event)| delivery(index, event));
    let descriptions = spec.extensions.iter().map(description);
    let has_thread = |event: &&Event| event.params.iter().any(|param| param.ty == ParamType::Thread);
    let with_thread = spec.all().filter(has_thread).map(const_ident);
    quote! {
        pub(super) const NAMES_ITS_THREAD: EventMask = EventMask::NONE #(.union(EventMask::of(EventId::#with_thread)))*;

        impl<O: Owner> EventHandler<O> { #(#functions)* }

        #(#deliveries)*

        pub(super) const EXTENSIONS: &[ExtensionEvent] = &[#(#descriptions),*];
    }
}

/// An agent's callback may be variadic in fact, so it is called as C would call one.
fn delivery(index: usize, event: &Event) -> TokenStream {
    let ty = type_ident(event);
    let arguments = event.params.iter().zip(params::names(event)).map(|(param, name)| match param.ty {
        ParamType::Boolean => quote!(::core::ffi::c_int::from(args.#name)),
        _ => quote!(args.#name),
    });
    quote! {
        impl Deliver for events::#ty {
            type Callback = sys::jvmtiExtensionEvent;

            #[inline(always)]
            fn callback(client: &Client) -> Option<Self::Callback> { client.extensions[#index] }

            #[inline(always)]
            #[allow(unused_variables, reason = "an event may have no parameter")]
            unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &Self::Args) {
                // SAFETY: the caller's promise is the same.
                unsafe { callback(env, #(#arguments),*) }
            }
        }
    }
}

fn description(event: &Event) -> TokenStream {
    let (id, doc) = (const_ident(event), &event.doc);
    let vendor_id = event.extension.iter().map(|extension| &extension.id);
    let params = event.params.iter().map(|param| {
        let (name, is_nullable) = (&param.name, param.nullable);
        let kind = format_ident!("{}", param.ty.extension_kind());
        let base_type = param.ty.extension_constant().map(|constant| format_ident!("{constant}"));
        quote!(super::ExtensionParam { name: #name, kind: sys::#kind, base_type: sys::#base_type, is_nullable: #is_nullable })
    });
    quote!(ExtensionEvent { event: EventId::#id, #(id: #vendor_id,)* description: #doc, params: &[#(#params),*] })
}

fn function(event: &Event) -> TokenStream {
    let (ty, name) = (type_ident(event), format_ident!("dispatch_{}", snake_ident(event)));
    let (names, declarations) = (params::names(event), params::declarations(event));
    let argument = |ty| match event.params.iter().position(|param| param.ty == ty) {
        Some(index) => {
            let name = &names[index];
            quote!(#name)
        }
        None => quote!(::core::ptr::null_mut()),
    };
    let (jni, thread) = (argument(ParamType::JniEnv), argument(ParamType::Thread));
    let doc = format!("Sends [`{ty}`](crate::events::{ty}) to the environments that want it.");
    // The inner function has the same parameters, so that they stay in registers and the VM's own code stays small.
    quote! {
        #[doc = #doc]
        ///
        /// # Safety
        /// The arguments are what JVMTI promises a callback of this event, on this thread.
        #[inline]
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn #name(&self, #(#declarations),*) {
            #[inline(never)]
            unsafe fn out_of_line<O: Owner>(handler: &EventHandler<O>, #(#declarations),*) {
                // SAFETY: the caller vouches for the arguments.
                unsafe { handler.post::<events::#ty>(Origin { jni: #jni, thread: #thread }, raw::#ty { #(#names),* }) }
            }

            if self.is_due::<events::#ty>() {
                // SAFETY: as above.
                unsafe { out_of_line(self, #(#names),*) }
            }
        }
    }
}
