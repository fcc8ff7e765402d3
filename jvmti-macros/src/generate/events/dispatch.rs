//! The dispatch functions of a VM's `EventHandler`.

use jvmti_spec::{Event, Events, ParamType};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{params, snake_ident, type_ident};

pub(crate) fn dispatch(spec: &Events) -> TokenStream {
    let functions = spec.events.iter().map(function);
    quote!(impl<O: Owner> EventHandler<O> { #(#functions)* })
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
    quote! {
        #[doc = #doc]
        ///
        /// # Safety
        /// The arguments are what JVMTI promises a callback of this event, on this thread.
        #[inline]
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn #name(&self, #(#declarations),*) {
            if self.is_due::<events::#ty>() {
                // SAFETY: the caller vouches for the arguments.
                unsafe { self.post::<events::#ty>(Origin { jni: #jni, thread: #thread }, raw::#ty { #(#names),* }) }
            }
        }
    }
}
