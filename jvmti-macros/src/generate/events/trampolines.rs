//! The C callbacks of an agent, one for each event and each agent type.

use jvmti_spec::{Event, Events};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::types::jni_param;
use super::{abi, callback_ident, const_ident, params, snake_ident, type_ident};

pub(crate) fn trampolines(spec: &Events) -> TokenStream {
    let choices = spec.all().map(choice);

    let functions = spec.all().map(trampoline);
    quote! {
        /// Sets the trampolines that the handler set needs. Those that `L` can never need are not compiled.
        pub(crate) fn fill<L: Locate>(trampolines: &mut Callbacks, handler_set: &HandlerSet) {
            #(#choices)*
        }

        #(#functions)*
    }
}

pub(crate) fn routed_trampolines(spec: &Events) -> TokenStream {
    let subscribed = spec.all().map(subscribed_choice);
    let functions = spec.all().map(routed_trampoline);
    quote! {
        /// Sets the trampolines that a subscription of `L` needs, where the agent has none.
        pub(crate) fn fill_subscribed<L: Listener>(trampolines: &mut Callbacks, missing: EventMask) {
            #(#subscribed)*
        }

        #(#functions)*
    }
}

/// An extension event has none: its callback is not in the table.
pub(crate) fn relays(spec: &Events) -> TokenStream {
    let relays = spec.events.iter().map(|event| {
        let (ty, id, abi) = (type_ident(event), const_ident(event), abi(event));
        let (names, declarations) = (params::names(event), params::declarations(event));
        let name = snake_ident(event);
        quote! {
            unsafe extern #abi fn #name(env: *mut sys::jvmtiEnv, #(#declarations),*) {
                let _aligned = AlignedStack::HERE;
                // SAFETY: the JVM calls this with the event's arguments.
                unsafe { relay::<events::#ty>(env, raw::#ty { #(#names),* }) }
            }
            if !kept.contains(EventId::#id) {
                table.set::<events::#ty>(Some(#name));
            }
        }
    });
    quote! {
        /// Sets a relay for each event but those in `kept`.
        pub(super) fn fill_relays(table: &mut EventCallbacks, kept: EventMask) {
            #(#relays)*
        }
    }
}

fn choice(event: &Event) -> TokenStream {
    let (ty, name) = (type_ident(event), snake_ident(event));
    let id = quote!(events::#ty::ID);
    let set = set(event, &name, &quote!(L));
    quote! {
        if const { can_want::<L>(#id) } {
            if wants(handler_set, #id) {
                trampolines.handled = trampolines.handled.union(EventMask::of(#id));
                #set
            }
        }
    }
}

fn subscribed_choice(event: &Event) -> TokenStream {
    let ty = type_ident(event);
    let set = set(event, &routed_ident(event), &quote!(Registry));
    quote! {
        if const { L::PLAN.handles(events::#ty::ID) } {
            if missing.contains(events::#ty::ID) { #set }
        }
    }
}

fn routed_ident(event: &Event) -> Ident {
    format_ident!("{}_routed", snake_ident(event))
}

/// Makes `function` the event's callback in `trampolines`.
fn set(event: &Event, function: &Ident, generics: &TokenStream) -> TokenStream {
    let (ty, callback) = (type_ident(event), callback_ident(event));
    let Some(extension) = &event.extension else {
        return quote!(trampolines.set::<events::#ty>(#function::<#generics>););
    };
    let older = extension.older.as_ref().map(|_| format_ident!("{function}_older")).into_iter();
    quote! {
        let current: raw::#callback = #function::<#generics>;
        let addresses = [current as *const () #(, #older::<#generics> as *const ())*];
        trampolines.set_extension(events::#ty::ID, addresses.map(<*const ()>::expose_provenance).to_vec());
    }
}

/// The callback for an extension's older signature. With the C convention, it may ignore the arguments.
fn older(
    event: &Event,
    function: &Ident,
    parameters: &TokenStream,
    generics: &TokenStream,
) -> Option<TokenStream> {
    event.extension.as_ref()?.older.as_ref()?;
    let older = format_ident!("{function}_older");
    let nulls = event.params.iter().map(|_| quote!(::core::ptr::null_mut()));
    Some(quote! {
        unsafe extern "C" fn #older<#parameters>(env: *mut sys::jvmtiEnv) {
            let _aligned = AlignedStack::HERE;
            // SAFETY: the JVM calls this in place of that callback, all of whose arguments may be null.
            unsafe { #function::<#generics>(env, #(#nulls),*) }
        }
    })
}

fn jni(event: &Event) -> TokenStream {
    jni_param(event)
        .map_or(quote!(::core::ptr::null_mut()), |param| format_ident!("{}", param.name).into_token_stream())
}

fn trampoline(event: &Event) -> TokenStream {
    let (ty, fast) = (type_ident(event), snake_ident(event));
    let slow = format_ident!("{fast}_slowly");
    let (names, declarations) = (params::names(event), params::declarations(event));
    let (abi, jni) = (abi(event), jni(event));
    let older = older(event, &fast, &quote!(L: Locate), &quote!(L));
    // The slow twin has the same signature, so that the fast one reaches it by a jump and needs no frame.
    quote! {
        unsafe extern #abi fn #fast<L: Locate>(env: *mut sys::jvmtiEnv, #(#declarations),*) {
            let _aligned = AlignedStack::HERE;
            // SAFETY: the JVM calls this with the event's arguments, for the environment that `L` locates.
            unsafe {
                if slow_path::is_needed(events::#ty::ID, #jni) {
                    #slow::<L>(env, #(#names),*)
                } else {
                    deliver::<L, events::#ty>(env, raw::#ty { #(#names),* }, Path::All)
                }
            }
        }

        #[inline(never)]
        unsafe extern #abi fn #slow<L: Locate>(env: *mut sys::jvmtiEnv, #(#declarations),*) {
            // SAFETY: as above.
            unsafe { deliver::<L, events::#ty>(env, raw::#ty { #(#names),* }, Path::Slow) }
        }

        #older
    }
}

fn routed_trampoline(event: &Event) -> TokenStream {
    let (ty, routed, abi) = (type_ident(event), routed_ident(event), abi(event));
    let (names, declarations) = (params::names(event), params::declarations(event));
    let older = older(event, &routed, &quote!(R: Find), &quote!(R));
    quote! {
        unsafe extern #abi fn #routed<R: Find>(env: *mut sys::jvmtiEnv, #(#declarations),*) {
            let _aligned = AlignedStack::HERE;
            // SAFETY: the JVM calls this with the event's arguments.
            unsafe { deliver_routed::<R, events::#ty>(env, raw::#ty { #(#names),* }) }
        }

        #older
    }
}
