//! The C callbacks of an agent, one for each event and each agent type.

use jvmti_spec::{Event, Events};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{params, snake_ident, type_ident};

/// How many of an event's handlers get a trampoline of their own, for when the others are absent.
const SOLO_TRAMPOLINES: usize = 4;

pub(crate) fn trampolines(spec: &Events) -> TokenStream {
    let choices = spec.events.iter().map(choice);
    let functions = spec.events.iter().map(trampoline);
    quote! {
        /// The trampolines that the roster needs. Those that `L` can never need are not compiled.
        pub(crate) fn table<L: Locate>(roster: &Roster) -> EventCallbacks {
            let mut table = EventCallbacks::default();
            #(#choices)*
            table
        }

        #(#functions)*
    }
}

fn choice(event: &Event) -> TokenStream {
    let (ty, name) = (type_ident(event), snake_ident(event));
    let id = quote!(events::#ty::ID);
    let solos = (0..SOLO_TRAMPOLINES).map(|nth| {
        quote! {
            if const { has_solo_trampoline::<L>(#id, #nth) } {
                if roster.is_alone(#id, #nth) {
                    table.set::<events::#ty>(Some(#name::<L, #nth>));
                }
            }
        }
    });
    quote! {
        if const { can_want::<L>(#id) } {
            if wants(roster, #id) {
                table.set::<events::#ty>(Some(#name::<L, EVERY_HANDLER>));
                #(#solos)*
            }
        }
    }
}

fn trampoline(event: &Event) -> TokenStream {
    let (ty, fast) = (type_ident(event), snake_ident(event));
    let careful = format_ident!("{fast}_carefully");
    let (names, declarations) = (params::names(event), params::declarations(event));
    // The careful path has the same signature, so that the fast one reaches it by a jump and needs no frame.
    quote! {
        unsafe extern "system" fn #fast<L: Locate, const NTH: usize>(env: *mut sys::jvmtiEnv, #(#declarations),*) {
            // SAFETY: the JVM calls this with the event's arguments, for the environment that `L` locates.
            unsafe {
                if needs_care(events::#ty::ID) {
                    #careful::<L>(env, #(#names),*)
                } else {
                    deliver::<L, events::#ty>(env, raw::#ty { #(#names),* }, const { fast_path::<L>(events::#ty::ID, NTH) })
                }
            }
        }

        #[inline(never)]
        unsafe extern "system" fn #careful<L: Locate>(env: *mut sys::jvmtiEnv, #(#declarations),*) {
            // SAFETY: as above.
            unsafe { deliver::<L, events::#ty>(env, raw::#ty { #(#names),* }, Path::Careful) }
        }
    }
}
