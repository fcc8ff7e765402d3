//! The safe type of each event, with its accessors.

use jvmti_spec::{Accessor, Calls, Event, EventParam, Events, ParamType, PerThread};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::type_ident;

pub(crate) fn types(spec: &Events) -> TokenStream {
    spec.all().map(event_type).chain(spec.events.iter().map(slot_access)).collect()
}

/// A view can stand in for its key in the callback table.
fn slot_access(event: &Event) -> TokenStream {
    let ty = type_ident(event);
    let key = quote!(<jvmti_core::events::#ty as RawEvent>);
    quote! {
        impl RawEvent for #ty {
            type Callback = #key::Callback;
            const SLOT: usize = #key::SLOT;

            #[inline]
            fn callback(table: &EventCallbacks) -> Option<Self::Callback> { #key::callback(table) }

            #[inline]
            fn callback_mut(table: &mut EventCallbacks) -> &mut Option<Self::Callback> { #key::callback_mut(table) }

            #[inline(always)]
            unsafe fn call(callback: Self::Callback, env: *mut sys::jvmtiEnv, args: &raw::#ty) {
                // SAFETY: the caller's promise is the same.
                unsafe { #key::call(callback, env, args) }
            }
        }
    }
}

fn event_type(event: &Event) -> TokenStream {
    let ty = type_ident(event);
    let doc = doc(event);
    let has_outputs = event.params.iter().any(|param| param.accessor == Accessor::Out);
    let outputs = if has_outputs { quote!(outputs::#ty) } else { quote!(()) };
    let promised = event.params.iter().filter(|param| must_not_be_null(param));
    let promised = promised.map(|param| format_ident!("{}", param.name));
    let accessors = event.params.iter().filter(|param| param.accessor == Accessor::Generated).map(accessor);
    let services = services(event);
    let shown =
        event.params.iter().filter(|param| matches!(param.accessor, Accessor::Generated | Accessor::Custom));
    let shown = shown.map(|param| {
        let (label, name) = (&param.name, format_ident!("{}", param.name));
        quote!(.field(#label, &Shown(&self.#name(), self.env())))
    });
    let without_jni = jni_param(event).is_none().then(|| quote!(without_jni!(#ty);));
    let for_handler = if has_outputs {
        // `f` catches the handler's panic.
        quote!(let outer = self.jvmti.replace(jvmti); let result = f(self); self.jvmti.set(outer); result)
    } else {
        // With a copy, the arguments stay in registers for each handler that is inlined.
        quote!(f(&Self { jvmti: Cell::new(jvmti), args: self.args, outputs: () }))
    };
    let raw_jni = jni_param(event).map(|param| {
        let name = format_ident!("{}", param.name);
        quote!(#[inline(always)] fn raw_jni(&self) -> *mut sys::JNIEnv { self.args.#name })
    });
    let label = ty.to_string();
    let raw_thread = event.params.iter().find(|param| param.ty == ParamType::Thread).map(|param| {
        let name = format_ident!("{}", param.name);
        quote!(#[inline(always)] fn raw_thread(&self) -> sys::jthread { self.args.#name })
    });
    quote! {
        #[doc = #doc]
        pub struct #ty {
            jvmti: Cell<*const Jvmti>,
            args: raw::#ty,
            outputs: #outputs,
        }

        impl jvmti_core::__private::Sealed for #ty {}

        impl jvmti_core::Event for #ty {
            const INFO: &'static EventInfo = <jvmti_core::events::#ty as jvmti_core::Event>::INFO;
        }

        impl JvmEvent for #ty {
            type Args = raw::#ty;
        }

        impl View for #ty {
            type Args = raw::#ty;

            #[inline(always)]
            unsafe fn receive(jvmti: &Jvmti, args: raw::#ty) -> Option<Self> {
                #(if args.#promised.is_null() { return None; })*
                Some(Self { jvmti: Cell::new(jvmti), args, outputs: Default::default() })
            }
        }

        impl #ty {
            #[inline(always)]
            fn env(&self) -> &Jvmti {
                // SAFETY: it is `receive`'s, which outlives the event, or `for_handler`'s, which outlives the handler's borrow.
                unsafe { &*self.jvmti.get() }
            }

            #services
            #(#accessors)*
        }

        #without_jni

        // The cell has the same value again whenever a handler looks.
        impl std::panic::RefUnwindSafe for #ty {}

        // SAFETY: the condition never holds. It replaces an error for each raw pointer by one in plain words.
        #[doc(hidden)]
        unsafe impl Sync for #ty where for<'a> &'a #ty: sealed::LeavesItsThread {}

        #[diagnostic::do_not_recommend]
        impl Event for #ty {
            const INFO: &'static EventInfo = <Self as jvmti_core::Event>::INFO;
        }

        impl Sealed for #ty {
            #raw_thread
            #raw_jni

            #[inline(always)]
            fn for_handler<R>(&self, jvmti: &Jvmti, f: impl FnOnce(&Self) -> R) -> R {
                #for_handler
            }

            #[inline(always)]
            fn commit(&self, keep: bool) { Outputs::<raw::#ty>::commit(&self.outputs, keep) }

            #[inline(always)]
            fn finish(&self) -> Result<()> {
                // SAFETY: the arguments are those of the running callback.
                unsafe { Outputs::<raw::#ty>::publish(&self.outputs, self.env(), &self.args) }
            }
        }

        impl fmt::Debug for #ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(#label) #(#shown)* .finish()
            }
        }
    }
}

/// Whether an accessor would hand out a null that the spec rules out. A null id is harmless: JVMTI refuses it.
fn must_not_be_null(param: &EventParam) -> bool {
    !param.nullable
        && matches!(param.ty, ParamType::Thread | ParamType::Class | ParamType::Object | ParamType::Text)
}

fn doc(event: &Event) -> String {
    let list = |names: &[String]| names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
    let phases: Vec<_> = event.phases.iter().map(|phase| phase.word()).collect();
    let mut doc = format!("{}\n\n", event.doc);
    doc += &format!(
        "- JVMTI's `{}` (number {}), since JDK {}.\n",
        event.name,
        event.number,
        event.since.first_jdk()
    );
    doc += &format!("- Phases: {}.\n", phases.join(", "));
    if let Some(extension) = &event.extension {
        doc += &format!("- A vendor's extension, `{}`: other JVMs may lack it.\n", extension.id);
    }
    let taken = [event.capabilities.as_slice(), &event.also_takes].concat();
    if !taken.is_empty() {
        doc += &format!("- A handler takes {}.\n", list(&taken));
    }
    if !event.widened_by.is_empty() {
        doc += &format!("- Sent earlier or more often if the agent adds {}.\n", list(&event.widened_by));
    }
    doc += match event.per_thread {
        PerThread::Yes => "- Can be enabled for one thread.\n",
        PerThread::No | PerThread::NotOnHotSpot => "- HotSpot enables it for all threads or none.\n",
    };
    doc += match event.calls {
        Calls::Jni => "",
        Calls::NoJni => "- No JNI.\n",
        Calls::Restricted => {
            "- Restricted: no JNI, almost no JVMTI, and no lock that is ever held across either.\n"
        }
    };
    if event.suppressed_on_reentry {
        doc += "- When the agent's own `with_jni` causes it, only `reentrant` handlers get it.\n";
    }
    doc
}

pub(super) fn jni_param(event: &Event) -> Option<&EventParam> {
    event.params.iter().find(|param| param.ty == ParamType::JniEnv && event.calls == Calls::Jni)
}

/// The methods that reach JVMTI and JNI, as far as the event allows.
fn services(event: &Event) -> TokenStream {
    let mut methods = if event.calls == Calls::Restricted {
        quote! {
            /// The few JVMTI functions that work during this event.
            #[inline]
            pub fn jvmti(&self) -> &RestrictedJvmti { RestrictedJvmti::new(self.env()) }
        }
    } else {
        quote! {
            /// The agent's JVMTI environment.
            #[inline]
            pub fn jvmti(&self) -> &Jvmti { self.env() }
        }
    };
    let Some(jni) = jni_param(event) else {
        return methods;
    };
    let jni = format_ident!("{}", jni.name);
    methods.extend(quote! {
        /// Runs `f` with JNI, by the rules of [`Jvmti::with_jni`].
        #[inline]
        pub fn with_jni<T>(&self, f: impl for<'f> FnOnce(&mut Env<'f>) -> Result<T>) -> Result<T> {
            // SAFETY: this is the `JNIEnv` of the running callback, and an event never leaves its thread.
            unsafe { self.env().with_raw_jni(self.args.#jni, f) }
        }
    });
    if event.may_throw {
        let is_unwinding = match event.params.iter().any(|param| param.name == "was_popped_by_exception") {
            true => quote!(Some(self.was_popped_by_exception())),
            false => quote!(None),
        };
        methods.extend(quote! {
            /// Makes the method throw a new exception of `class`, such as `java/io/IOException`.
            ///
            /// The application sees it in place of the method's result, whatever the handler does afterwards.
            /// HotSpot then sends a `MethodExit` for the exception, and in such an exit this is refused. So it is at
            /// the exit of a `synchronized` method.
            ///
            /// A method of the JDK throws only if it is in the API, and at its exit only to the application.
            pub fn throw_new(&self, class: &JNIStr, message: &str) -> Result<()> {
                // SAFETY: as in `with_jni`; the spec marks this event as one that survives an exception.
                unsafe { self.env().throw_new(self.args.#jni, class, message, #is_unwinding) }
            }
        });
    }
    methods
}

fn accessor(param: &EventParam) -> TokenStream {
    let name = format_ident!("{}", param.name);
    let raw = quote!(self.args.#name);
    let reference = |default: &str| {
        let ty = format_ident!("{}", param.view.as_deref().unwrap_or(default));
        (quote!(&#ty<'_>), quote!(unsafe { view::<#ty<'_>>(&#raw) }))
    };
    let (ty, value) = match param.ty {
        ParamType::Thread => reference("JThread"),
        ParamType::Class => reference("JClass"),
        ParamType::Object => reference("JObject"),
        ParamType::Method if param.is_on_stack => {
            (quote!(MethodId), quote!(self.env().method_on_stack(MethodId::new(#raw))))
        }
        ParamType::Method => (quote!(MethodId), quote!(self.env().method_off_stack(MethodId::new(#raw)))),
        ParamType::Field => (quote!(FieldId), quote!(FieldId::new(#raw))),
        ParamType::Long if param.view.is_some() => (quote!(u64), quote!(u64::try_from(#raw).unwrap_or(0))),
        ParamType::Int if param.view.is_some() => (quote!(usize), quote!(usize::try_from(#raw).unwrap_or(0))),
        ParamType::Int => (quote!(i32), raw.clone()),
        ParamType::Location | ParamType::Long => (quote!(i64), raw.clone()),
        ParamType::Boolean => (quote!(bool), raw.clone()),
        ParamType::Text => (quote!(&JNIStr), quote!(unsafe { JNIStr::from_ptr(#raw) })),
        ParamType::Address | ParamType::MutAddress => (quote!(usize), quote!(#raw.addr())),
        ParamType::Bytes | ParamType::AddressMap => {
            let item = if param.ty == ParamType::Bytes { quote!(u8) } else { quote!(AddressLocation) };
            let length = param.length.as_ref().map(|length| format_ident!("{length}"));
            (quote!(&[#item]), quote!(unsafe { slice(#raw.cast(), self.args.#length) }))
        }
        ParamType::JniEnv
        | ParamType::Char
        | ParamType::Value
        | ParamType::IntOut
        | ParamType::BytesOut
        | ParamType::AddressOut => unreachable!("the parser allows no generated accessor for {param:?}"),
    };
    // A null slice is an empty one.
    let guard = param.only_if.as_ref().or((param.nullable && param.length.is_none()).then_some(&param.name));
    let (ty, value) = match guard.map(|name| format_ident!("{name}")) {
        Some(guard) => {
            (quote!(Option<#ty>), quote!(if self.args.#guard.is_null() { None } else { Some(#value) }))
        }
        None => (ty, value),
    };
    let doc = &param.doc;
    quote! {
        #[doc = #doc]
        #[inline]
        pub fn #name(&self) -> #ty {
            // SAFETY: the JVM keeps an argument valid until the callback returns, which ends this borrow too.
            #value
        }
    }
}
