//! jni's own macros name `::jni`, which a crate that depends on this one alone does not have.

/// [`jni::jni_str!`]: a string literal in modified UTF-8.
#[macro_export]
macro_rules! jni_str {
    ($($input:tt)*) => { $crate::jni::jni_str!(jni = $crate::jni, $($input)*) };
}

/// [`jni::jni_sig!`]: a method or field signature, checked at compile time.
#[macro_export]
macro_rules! jni_sig {
    ($($input:tt)*) => { $crate::jni::jni_sig!(jni = $crate::jni, $($input)*) };
}

/// [`jni::native_method!`]: a Rust function as the implementation of a Java native method.
///
/// ```
/// #![forbid(unsafe_code)]
/// use jvmti_agent::prelude::*;
///
/// fn twice<'local>(_: &mut jni::Env<'local>, _: JClass<'local>, x: i32) -> jni::errors::Result<i32> {
///     Ok(2 * x)
/// }
///
/// const TWICE: jni::NativeMethod<'_> = native_method! { static fn twice(x: jint) -> jint, fn = twice };
/// ```
#[macro_export]
macro_rules! native_method {
    ($($input:tt)*) => {{
        // jni turns the path into text and parses it again, which `$crate` does not survive.
        use $crate::jni as __jni;
        __jni::native_method!(jni = __jni, $($input)*)
    }};
}
