//! Turns the spec into code.

pub(crate) mod constants;
pub(crate) mod events;
pub(crate) mod functions;
pub(crate) mod host;

use jvmti_spec::SpecError;
use proc_macro2::TokenStream;
use quote::quote;

/// The generated code, or a compile error that names the spec's file, line and mistake.
pub(crate) fn emit(code: Result<TokenStream, SpecError>) -> proc_macro::TokenStream {
    let report = |error: SpecError| {
        let message = error.to_string();
        quote!(::core::compile_error!(#message);)
    };
    code.unwrap_or_else(report).into()
}
