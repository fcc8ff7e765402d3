//! Code from `functions.spec`.

use jvmti_spec::{Function, FunctionParam, SpecError, functions};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The struct `jvmtiInterface_1`.
pub(crate) fn function_table() -> Result<TokenStream, SpecError> {
    let spec = functions()?;
    let reserved = spec.reserved.iter().map(|&slot| {
        let ident = format_ident!("reserved{slot}");
        (slot, quote!(#[doc = "Holds no function."] pub #ident: *mut c_void))
    });
    let mut fields: Vec<_> = spec.functions.iter().map(|f| (f.slot, field(f))).chain(reserved).collect();
    fields.sort_by_key(|(slot, _)| *slot);
    let fields = fields.iter().map(|(_, field)| field);
    Ok(quote! {
        /// The functions of a JVMTI environment. The default has none.
        ///
        /// An older JVM's table is shorter than this struct, so never make a reference to one or copy it.
        /// Read a single field through the raw pointer, once [`functions`] says that the JVM has it.
        /// A later JDK turns reserved fields into functions, so do not name those.
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default)]
        #[non_exhaustive]
        pub struct jvmtiInterface_1 { #(#fields),* }
    })
}

fn field(function: &Function) -> TokenStream {
    let (ident, doc) = (format_ident!("{}", function.name), doc(function));
    let params = function.params.iter().map(|param| {
        let (name, rust_type) = (format_ident!("{}", param.name), rust_type(param));
        quote!(#name: #rust_type)
    });
    // A variadic function has the C convention even where JNICALL is stdcall.
    let (abi, rest) = if function.variadic { ("C", quote!(...)) } else { ("system", quote!()) };
    quote! {
        #[doc = #doc]
        pub #ident: Option<unsafe extern #abi fn(env: *mut jvmtiEnv, #(#params,)* #rest) -> jvmtiError>
    }
}

pub(super) fn rust_type(param: &FunctionParam) -> TokenStream {
    let base = match param.base.as_str() {
        "char" => "c_char",
        "unsigned char" => "c_uchar",
        "void" => "c_void",
        other => other,
    };
    let base = format_ident!("{base}");
    let base = if param.is_callback() { quote!(Option<#base>) } else { quote!(#base) };
    (0..param.pointers).fold(base, |pointee, depth| {
        if depth == 0 && param.is_const { quote!(*const #pointee) } else { quote!(*mut #pointee) }
    })
}

pub(super) fn doc(function: &Function) -> String {
    let phases: Vec<_> = function.phases.iter().map(|phase| phase.word()).collect();
    let (slot, jdk) = (function.slot, function.since.first_jdk());
    let mut doc = format!("Slot {slot}, since JDK {jdk}. Phases: {}.", phases.join(", "));
    for capability in function.capability.iter().chain(&function.also_needs) {
        doc += &format!(" Needs `{}`.", capability.name);
    }
    if function.callback_safe {
        doc += " Callback safe.";
    }
    doc
}

/// A `FunctionInfo` per function, and `ALL`.
pub(crate) fn function_infos() -> Result<TokenStream, SpecError> {
    let functions = functions()?.functions;
    let idents: Vec<_> = functions.iter().map(|function| format_ident!("{}", function.name)).collect();
    let docs = functions.iter().map(doc);
    let infos = functions.iter().map(info);
    Ok(quote! {
        #(#[doc = #docs] pub const #idents: FunctionInfo = #infos;)*
        /// Every function, by ascending slot.
        pub const ALL: &[&FunctionInfo] = &[#(&#idents),*];
    })
}

fn info(function: &Function) -> TokenStream {
    let Function { name, slot, callback_safe, runs_java, reallocates, since, .. } = function;
    let (major, minor) = (since.major, since.minor);
    let phases = function
        .phases
        .iter()
        .map(|phase| format_ident!("JVMTI_PHASE_{}", phase.word().to_ascii_uppercase()));
    let [capability, also_needs] = [&function.capability, &function.also_needs]
        .map(|needed| needed.as_ref().map(|c| c.bit).map_or(quote!(None), |bit| quote!(Some(#bit))));
    quote! {
        FunctionInfo {
            name: #name,
            slot: #slot,
            since_major: #major,
            since_minor: #minor,
            phases: &[#(super::#phases),*],
            capability: #capability,
            also_needs: #also_needs,
            callback_safe: #callback_safe,
            runs_java: #runs_java,
            reallocates: #reallocates,
        }
    }
}

/// A call of the macro `callback` with the name of every function.
pub(crate) fn for_each_function(callback: TokenStream) -> Result<TokenStream, SpecError> {
    let idents = functions()?.functions.into_iter().map(|function| format_ident!("{}", function.name));
    Ok(quote!(#callback! { #(#idents)* }))
}
