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

/// A Rust type for a Java class under any loader, which a hook can take as a parameter.
///
/// ```
/// # #![forbid(unsafe_code)]
/// # use jvmti_agent::prelude::*;
/// bind_java_type! { pub Order => "com.acme.Order" }
/// ```
///
/// It is [`jni::bind_java_type!`] without methods and fields, which would be those of the first class of that name that
/// jni finds. [`Jvmti::value`](crate::Jvmti::value) reaches them in each.
#[macro_export]
macro_rules! bind_java_type {
    ($(#[$attribute:meta])* $visibility:vis $name:ident => $class:literal $(,)?) => {
        $crate::jni::bind_java_type! { jni = $crate::jni, $(#[$attribute])* $visibility $name => $class }

        // SAFETY: it has no methods or fields.
        unsafe impl $crate::__private::BoundByName for $name<'_> {
            const NAME: &'static str = $class;
        }
    };
    ($($other:tt)*) => {
        ::core::compile_error! {
            "write `bind_java_type! { pub Order => \"com.acme.Order\" }`, and reach its methods and fields with `Jvmti::value`"
        }
    };
}

/// A Rust function as a [`NativeMethod`](crate::NativeMethod): the implementation of a Java native method.
///
/// The form is `[static] fn NAME(PARAMETERS) [-> TYPE] [, name = "javaName"] [, fn = path]`, with types as in
/// [`jni::native_method!`]. By default the function is `NAME`, and the Java name is `NAME` in camel case.
///
/// The function takes an `Env`, the `JClass` (if static) or the `JObject`, and the parameters. It returns a
/// `Result`; an error or a panic is thrown to the caller as a `RuntimeException`, unless the error is a Java
/// exception, which is passed on. The Java method returns a primitive, `Object`, `String`, `Class`, `Thread`,
/// `Throwable` or an array of one.
///
/// ```
/// #![forbid(unsafe_code)]
/// use jvmti_agent::NativeMethod;
/// use jvmti_agent::prelude::*;
///
/// fn twice<'local>(_: &mut jni::Env<'local>, _: JClass<'local>, x: i32) -> Result<i32> {
///     Ok(2 * x)
/// }
///
/// const TWICE: NativeMethod = native_method! { static fn twice(x: jint) -> jint };
/// ```
///
/// jni's other properties are refused, because with them safe code could crash the JVM:
///
/// ```compile_fail
/// # use jvmti_agent::prelude::*;
/// fn length<'local>(_: &mut jni::Env<'local>, _: JString<'local>) -> Result<i32> {
///     Ok(0)
/// }
///
/// native_method! { fn length() -> jint, rust_type = JString };
/// ```
#[macro_export]
macro_rules! native_method {
    (static fn $($rest:tt)*) => { $crate::native_method!(@with true $($rest)*) };
    (fn $($rest:tt)*) => { $crate::native_method!(@with false $($rest)*) };
    (
        @with $is_static:tt $method:ident ($($parameters:tt)*)
        $(-> $result:tt $(. $segment:ident)* $([$($dimension:tt)*])*)?
        $(, name = $name:literal)? $(, fn = $function:path)? $(,)?
    ) => {{
        // jni turns the path into text and parses it again, which `$crate` does not survive.
        use $crate::__private::ThrowToCaller as __ThrowToCaller;
        use $crate::jni as __jni;
        // jni's check at the first call is left out: `NativeMethod` makes a stricter one at every binding.
        let method = __jni::native_method!(
            jni = __jni,
            static = $is_static,
            abi_check = UnsafeNever,
            error_policy = __ThrowToCaller,
            fn $method($($parameters)*) $(-> $result $(. $segment)* $([$($dimension)*])*)?
            $(, name = $name)? $(, fn = $function)?
        );
        const _: () = $crate::__private::check_signature(::core::stringify!($($parameters)* $($result)?));
        // SAFETY: the pattern admits no property that changes the receiver, the types or the catching of panics,
        // and each class name is one name in the descriptor too.
        unsafe { $crate::__private::native_method(method, $is_static) }
    }};
}
