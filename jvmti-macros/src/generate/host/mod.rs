//! Each function as a VM on the host supplies it: a typed method, and the C function that checks and calls it.

mod params;

use jvmti_spec::{Function, FunctionParam, Functions, snake_case};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use self::params::{argument_type, check, ident, is_trusted, result_type};
use super::functions::{doc, rust_type};

pub(crate) fn methods(spec: &Functions) -> TokenStream {
    spec.functions.iter().map(method).collect()
}

pub(crate) fn slots(spec: &Functions) -> TokenStream {
    let entries = spec.functions.iter().map(|function| {
        let (field, name) = (format_ident!("{}", function.name), method_ident(function));
        if !function.variadic {
            return quote!(table.#field = Some(#name::<V>););
        }
        let types = function.params.iter().map(rust_type);
        quote! {
            // SAFETY: every C ABI passes a variadic function's named arguments as it does another's, and no other is read.
            table.#field = Some(unsafe {
                ::core::mem::transmute::<*const (), unsafe extern "C" fn(*mut jvmtiEnv, #(#types,)* ...) -> jvmtiError>(
                    #name::<V> as *const (),
                )
            });
        }
    });
    let functions = spec.functions.iter().map(slot);
    quote! {
        fn fill<V: Vm>(table: &mut jvmtiInterface_1) { #(#entries)* }

        #(#functions)*
    }
}

fn method_ident(function: &Function) -> Ident {
    format_ident!("{}", snake_case(&function.name.replace("JLocation", "Jlocation")))
}

/// `Vm::is_method_obsolete` is also one of the host's questions, none of which names an environment.
fn takes_env(function: &Function) -> bool {
    function.name != "IsMethodObsolete"
}

/// The arguments or the results, without the counts that their arrays stand for.
fn visible(function: &Function, out: bool) -> Vec<&FunctionParam> {
    let side = || function.params.iter().filter(move |param| param.flags.out == out);
    side().filter(|param| side().all(|array| array.flags.length.as_ref() != Some(&param.name))).collect()
}

/// One item by itself, and any other number as a tuple.
fn tuple(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    match &items.into_iter().collect::<Vec<_>>()[..] {
        [one] => one.clone(),
        items => quote!((#(#items),*)),
    }
}

fn method(function: &Function) -> TokenStream {
    let (name, arguments, results) =
        (method_ident(function), visible(function, false), visible(function, true));
    let names: Vec<_> = arguments.iter().copied().map(ident).collect();
    let types = arguments.iter().copied().map(argument_type);
    let result = tuple(results.iter().copied().map(result_type));
    let is_unsafe = arguments.iter().copied().any(is_trusted);

    let mut doc = format!("`{}`. {}\n\n", function.name, doc(function));
    if !results.is_empty() {
        let names: Vec<_> = results.iter().map(|param| format!("`{}`", param.name)).collect();
        doc += &format!("It gives what goes to {}. ", names.join(", "));
    }
    doc +=
        if function.is_hosted { "By default the host answers." } else { "By default it is `NOT_AVAILABLE`." };
    if is_unsafe {
        doc += "\n\n# Safety\nThe pointers and callbacks are what JVMTI asks of this function's caller.";
    }
    let body = match (function.is_hosted, is_unsafe) {
        (false, _) => quote!(Err(ErrorCode::NOT_AVAILABLE)),
        (true, false) => quote!(env.#name(#(#names),*)),
        (true, true) => quote!(unsafe { env.#name(#(#names),*) }),
    };
    let unsafety = is_unsafe.then(|| quote!(unsafe));
    let (env, bound) =
        takes_env(function).then(|| (quote!(env: &Environment<Self>,), quote!(where Self: Sized))).unzip();
    quote! {
        #[doc = #doc]
        #unsafety fn #name(&self, #env #(#names: #types),*) -> Status<#result> #bound {
            // SAFETY: the caller's promise is the same.
            #body
        }
    }
}

fn slot(function: &Function) -> TokenStream {
    let (info, name) = (format_ident!("{}", function.name), method_ident(function));
    let (names, types) = (function.params.iter().map(ident), function.params.iter().map(rust_type));
    let checks = function.params.iter().map(check);
    let (arguments, results) = (visible(function, false).into_iter().map(ident), visible(function, true));
    let value = |param: &FunctionParam| format_ident!("for_{}", param.name);
    let pattern = tuple(results.iter().map(|param| value(param)).map(|value| quote!(#value)));

    // No array is written before all are known to fit.
    let (mut fits, mut writes) = (TokenStream::new(), TokenStream::new());
    for param in &results {
        let (out, own) = (ident(param), value(param));
        if let Some(limit) = &param.flags.limit {
            let limit = format_ident!("{limit}");
            fits.extend(quote!(expect_length(&functions::#info, #own.len() <= #limit)?;));
        }
        if let Some(count) =
            function.params.iter().find(|other| param.flags.length.as_ref() == Some(&other.name))
        {
            let first =
                results.iter().find(|other| other.flags.length == param.flags.length).unwrap_or(param);
            let (count_ident, first_value) = (ident(count), value(first));
            if !count.flags.out {
                fits.extend(quote!(expect_length(&functions::#info, #own.len() == #count_ident)?;));
            } else if first == param {
                writes.extend(quote!(#count_ident.put(env, #own.len())?;));
            } else {
                fits.extend(quote!(expect_length(&functions::#info, #own.len() == #first_value.len())?;));
            }
        }
        let is_callers_array = param.pointers == 1 && param.flags.length.is_some();
        writes.extend(if is_callers_array {
            quote!(#out.put_all(env, #own)?;)
        } else {
            quote!(#out.put(env, #own)?;)
        });
    }
    let abi = if function.variadic { "C" } else { "system" };
    let env = takes_env(function).then(|| quote!(env,));
    quote! {
        unsafe extern #abi fn #name<V: Vm>(env: *mut jvmtiEnv, #(#names: #types),*) -> jvmtiError {
            // SAFETY: these are an agent's arguments to this function of a host's environment.
            unsafe {
                enter::<V>(env, &functions::#info, &|env| {
                    #(#checks)*
                    let #pattern = env.vm().#name(#env #(#arguments),*)?;
                    #fits
                    #writes
                    Ok(())
                })
            }
        }
    }
}
