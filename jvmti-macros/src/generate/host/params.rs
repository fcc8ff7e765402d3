//! A function's parameters as a VM gets and gives them.

use jvmti_spec::FunctionParam;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

pub(super) fn ident(param: &FunctionParam) -> Ident {
    format_ident!("{}", param.name)
}

/// Whether using it means trusting the agent's pointer or callback.
pub(super) fn is_trusted(param: &FunctionParam) -> bool {
    param.is_callback()
        || param.base == "jvmtiHeapCallbacks"
        || (param.pointers > 0 && converted(param).is_none())
}

pub(super) fn argument_type(param: &FunctionParam) -> TokenStream {
    let is_array = param.flags.length.is_some();
    let may_lack = if is_array { param.flags.null_items } else { param.flags.nullable };
    match converted(param) {
        Some(ty) => {
            let ty = if may_lack { quote!(Option<#ty>) } else { ty };
            if is_array { quote!(Vec<#ty>) } else { ty }
        }
        None => match (c_type(&param.base), param.pointers) {
            (ty, 0) if may_lack => quote!(Option<#ty>),
            (ty, 0) => ty,
            (ty, _) if param.is_const => quote!(*const #ty),
            (ty, _) => quote!(*mut #ty),
        },
    }
}

/// The type of an argument, or of an array's items, that does not reach the VM as C gave it.
fn converted(param: &FunctionParam) -> Option<TokenStream> {
    Some(match param.base.as_str() {
        _ if param.is_reference() => quote!(Reference<'_>),
        "jint" if param.flags.unsigned => quote!(usize),
        "jlong" if param.flags.length.is_some() => quote!(sys::jlong),
        "char" => quote!(String),
        "jmethodID" => quote!(MethodId),
        "jfieldID" => quote!(FieldId),
        "jvmtiEvent" => quote!(EventId),
        "jvmtiError" => quote!(ErrorCode),
        "jvmtiCapabilities" => quote!(Capabilities),
        "jvmtiClassDefinition" => quote!(ClassDefinition<'_>),
        "jvmtiHeapCallbacks" => quote!(&sys::jvmtiHeapCallbacks),
        _ => return None,
    })
}

pub(super) fn result_type(param: &FunctionParam) -> TokenStream {
    let is_array = param.flags.length.is_some();
    let ty = match param.base.as_str() {
        "char" if param.flags.optional => quote!(Option<String>),
        "char" => quote!(String),
        "unsigned char" | "void" if !is_array => {
            let pointee = c_type(&param.base);
            quote!(*mut #pointee)
        }
        "jmethodID" => quote!(MethodId),
        "jfieldID" => quote!(FieldId),
        "jvmtiError" => quote!(Status),
        "jvmtiPhase" => quote!(Phase),
        "jvmtiCapabilities" => quote!(Capabilities),
        "jvmtiFrameInfo" => quote!(Frame),
        "jvmtiStackInfo" => quote!(StackDescription),
        "jvmtiThreadInfo" => quote!(ThreadDescription),
        "jvmtiThreadGroupInfo" => quote!(GroupDescription),
        "jvmtiMonitorUsage" => quote!(MonitorDescription),
        "jvmtiLocalVariableEntry" => quote!(VariableDescription),
        "jvmtiExtensionEventInfo" => quote!(ExtensionEvent),
        "jvmtiExtensionFunctionInfo" => quote!(ExtensionFunction),
        other => c_type(other),
    };
    if is_array { quote!(Vec<#ty>) } else { ty }
}

fn c_type(base: &str) -> TokenStream {
    match base {
        "void" => quote!(::core::ffi::c_void),
        "unsigned char" => quote!(u8),
        other => {
            let name = format_ident!("{other}");
            quote!(sys::#name)
        }
    }
}

/// The statement that refuses the parameter, or puts what the VM takes in its place.
pub(super) fn check(param: &FunctionParam) -> TokenStream {
    let (name, flags) = (ident(param), &param.flags);
    let invalid = format_ident!(
        "{}",
        match param.base.as_str() {
            _ if flags.null_pointer => "NULL_POINTER",
            "jthread" => "INVALID_THREAD",
            "jthreadGroup" => "INVALID_THREAD_GROUP",
            "jclass" => "INVALID_CLASS",
            "jobject" => "INVALID_OBJECT",
            "jmethodID" => "INVALID_METHODID",
            "jfieldID" => "INVALID_FIELDID",
            "jrawMonitorID" => "INVALID_MONITOR",
            _ => "NULL_POINTER",
        }
    );
    if param.is_callback() {
        return if flags.nullable {
            quote!()
        } else {
            quote!(let #name = #name.ok_or(ErrorCode::NULL_POINTER)?;)
        };
    }
    let code = if param.pointers > 0 { quote!(NULL_POINTER) } else { quote!(#invalid) };
    let refusal = (param.is_pointer() && !flags.nullable)
        .then(|| quote!(if #name.is_null() { return Err(ErrorCode::#code); }));
    let conversion = match &flags.length {
        _ if flags.out => quote!(let #name = Out::new(#name);),
        Some(count) => {
            let count = format_ident!("{count}");
            quote!(let #name = read_all(#name.cast(), #count, ErrorCode::#invalid)?;)
        }
        None if converted(param).is_some() => {
            quote!(let #name = Argument::read(#name, ErrorCode::#invalid)?;)
        }
        None => quote!(),
    };
    quote!(#refusal #conversion)
}
