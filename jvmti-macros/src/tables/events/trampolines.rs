//! The C callbacks of an agent, one for each event and each agent type.

use jvmti_spec::{Event, Events};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{params, snake_ident, type_ident};

pub(crate) fn trampolines(spec: &Events) -> TokenStream {
    let types = spec.events.iter().map(type_ident);
    let names = spec.events.iter().map(snake_ident);
    let functions = spec.events.iter().map(trampoline);
    quote! {
        /// The trampolines of the `wanted` events. Those that `L` can never want are not compiled.
        pub(crate) fn table<L: Locate>(wanted: EventMask) -> EventCallbacks {
            let mut table = EventCallbacks::default();
            #(
                if const { possible_events::<L>().contains(events::#types::ID) } {
                    table.set::<events::#types>(wanted.contains(events::#types::ID).then_some(#names::<L>));
                }
            )*
            table
        }

        #(#functions)*
    }
}

fn trampoline(event: &Event) -> TokenStream {
    let (ty, fast) = (type_ident(event), snake_ident(event));
    let careful = format_ident!("{fast}_carefully");
    let (names, declarations) = (params::names(event), params::declarations(event));
    // The careful path has the same signature, so that the fast one reaches it by a jump and needs no frame.
    quote! {
        unsafe extern "system" fn #fast<L: Locate>(env: *mut sys::jvmtiEnv, #(#declarations),*) {
            // SAFETY: the JVM calls this with the event's arguments, for the environment that `L` locates.
            unsafe {
                if needs_care(events::#ty::ID) {
                    #careful::<L>(env, #(#names),*)
                } else {
                    deliver::<L, events::#ty>(env, raw::#ty { #(#names),* }, false)
                }
            }
        }

        #[inline(never)]
        unsafe extern "system" fn #careful<L: Locate>(env: *mut sys::jvmtiEnv, #(#declarations),*) {
            // SAFETY: as above.
            unsafe { deliver::<L, events::#ty>(env, raw::#ty { #(#names),* }, true) }
        }
    }
}
