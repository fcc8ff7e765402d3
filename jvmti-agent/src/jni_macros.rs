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
#[macro_export]
macro_rules! native_method {
    ($($input:tt)*) => { $crate::jni::native_method!(jni = $crate::jni, $($input)*) };
}
