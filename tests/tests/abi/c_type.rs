//! Spells a Rust type in C, so that the C compiler can compare it with the header's.

use std::ffi::c_void;

use jvmti_core::sys;

pub(super) trait CType {
    fn spell() -> String;
}

/// Spells the type of the field that `_select` picks.
pub(super) fn spell_field<S, F: CType>(_select: fn(&S) -> *const F) -> String {
    F::spell()
}

macro_rules! named {
    ($($rust:ty => $c:expr,)*) => {
        $(impl $crate::abi::c_type::CType for $rust {
            fn spell() -> String {
                $c.to_owned()
            }
        })*
    };
}
pub(super) use named;

named! {
    () => "void",
    c_void => "void",
    bool => "jboolean",
    i8 => "signed char",
    u8 => "unsigned char",
    u16 => "unsigned short",
    i32 => "int",
    u32 => "unsigned int",
    i64 => "jlong",
    f32 => "float",
    f64 => "double",
    sys::jvalue => "jvalue",
    sys::_jobject => "struct _jobject",
    sys::_jmethodID => "struct _jmethodID",
    sys::_jfieldID => "struct _jfieldID",
    sys::_jrawMonitorID => "struct _jrawMonitorID",
    sys::JNINativeInterface_ => "struct JNINativeInterface_",
    sys::jvmtiInterface_1 => "jvmtiInterface_1",
    sys::jvmtiCapabilities => "jvmtiCapabilities",
    sys::jvmtiEventCallbacks => "jvmtiEventCallbacks",
}

impl<T: CType> CType for *mut T {
    fn spell() -> String {
        format!("{}*", T::spell())
    }
}

impl<T: CType> CType for *const T {
    fn spell() -> String {
        format!("{} const*", T::spell())
    }
}

impl<T: CType, const N: usize> CType for [T; N] {
    fn spell() -> String {
        format!("__typeof__({}[{N}])", T::spell())
    }
}

/// Only around a function pointer does `Option` keep the layout, so only there has it a spelling.
macro_rules! function {
    ([$($param:ident)*] $pointer:ty, $rest:literal) => {
        impl<R: CType, $($param: CType),*> CType for $pointer {
            fn spell() -> String {
                let params: &[String] = &[$($param::spell()),*];
                let params = if params.is_empty() { "void".to_owned() } else { params.join(", ") };
                format!("__typeof__({} (*)({params}{}))", R::spell(), $rest)
            }
        }

        impl<R: CType, $($param: CType),*> CType for Option<$pointer> {
            fn spell() -> String {
                <$pointer>::spell()
            }
        }
    };
}

macro_rules! functions {
    () => { function!([] unsafe extern "system" fn() -> R, ""); };
    ($first:ident $($param:ident)*) => {
        function!([$first $($param)*] unsafe extern "system" fn($first, $($param),*) -> R, "");
        function!([$first $($param)*] unsafe extern "C" fn($first, $($param,)* ...) -> R, ", ...");
        functions!($($param)*);
    };
}

functions!(A B C D E F G H I J);
