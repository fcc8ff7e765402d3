//! The functions and events that a JVM adds to JVMTI, as it describes them.

use std::ffi::c_char;
use std::fmt;

use crate::env::Jvmti;
use crate::env::memory::{Array, Text, get_array};
use crate::{ErrorCode, Result, sys};

macro_rules! open_set {
    ($(#[$doc:meta])* $name:ident { $($constant:ident = $raw:ident, $meaning:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);

        impl $name {
            $(#[doc = $meaning] pub const $constant: Self = Self(sys::$raw);)*

            /// JVMTI's number.
            pub const fn as_raw(self) -> u32 {
                self.0
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match *self {
                    $(Self::$constant => f.write_str(stringify!($constant)),)*
                    Self(other) => write!(f, "{}({other})", stringify!($name)),
                }
            }
        }
    };
}

open_set! {
    /// How an extension's parameter is passed.
    ParamKind {
        IN = JVMTI_KIND_IN, "A value.";
        IN_PTR = JVMTI_KIND_IN_PTR, "A pointer to a value to read.";
        IN_BUF = JVMTI_KIND_IN_BUF, "An array to read.";
        ALLOC_BUF = JVMTI_KIND_ALLOC_BUF, "Receives an array that the caller frees.";
        ALLOC_ALLOC_BUF = JVMTI_KIND_ALLOC_ALLOC_BUF, "Receives an array of arrays that the caller frees.";
        OUT = JVMTI_KIND_OUT, "Receives a value.";
        OUT_BUF = JVMTI_KIND_OUT_BUF, "An array of the caller's to fill.";
    }
}

open_set! {
    /// The type of an extension's parameter, without its pointers.
    ParamType {
        JBYTE = JVMTI_TYPE_JBYTE, "`jbyte`";
        JCHAR = JVMTI_TYPE_JCHAR, "`jchar`";
        JSHORT = JVMTI_TYPE_JSHORT, "`jshort`";
        JINT = JVMTI_TYPE_JINT, "`jint`";
        JLONG = JVMTI_TYPE_JLONG, "`jlong`";
        JFLOAT = JVMTI_TYPE_JFLOAT, "`jfloat`";
        JDOUBLE = JVMTI_TYPE_JDOUBLE, "`jdouble`";
        JBOOLEAN = JVMTI_TYPE_JBOOLEAN, "`jboolean`";
        JOBJECT = JVMTI_TYPE_JOBJECT, "`jobject`";
        JTHREAD = JVMTI_TYPE_JTHREAD, "`jthread`";
        JCLASS = JVMTI_TYPE_JCLASS, "`jclass`";
        JVALUE = JVMTI_TYPE_JVALUE, "`jvalue`";
        JFIELDID = JVMTI_TYPE_JFIELDID, "`jfieldID`";
        JMETHODID = JVMTI_TYPE_JMETHODID, "`jmethodID`";
        CCHAR = JVMTI_TYPE_CCHAR, "C's `char`";
        CVOID = JVMTI_TYPE_CVOID, "C's `void`";
        JNIENV = JVMTI_TYPE_JNIENV, "`JNIEnv`";
    }
}

/// A parameter of an extension, after the `jvmtiEnv*` that each has.
#[derive(Clone, Debug)]
pub struct ExtensionParam {
    name: String,
    kind: ParamKind,
    base_type: ParamType,
    is_nullable: bool,
}

impl ExtensionParam {
    /// The name. It need not be unique.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How it is passed.
    pub fn kind(&self) -> ParamKind {
        self.kind
    }

    /// Its type.
    pub fn base_type(&self) -> ParamType {
        self.base_type
    }

    /// Whether it may be null.
    pub fn is_nullable(&self) -> bool {
        self.is_nullable
    }

    /// Whether a callback gets it in the form that an event of the spec has for its type. Vendors disagree on the kind
    /// of a reference, a string or a `JNIEnv`, so only that of a number or an id counts.
    pub(crate) fn has_usual_kind(&self) -> bool {
        use ParamType as T;
        self.kind == ParamKind::IN
            || ![T::JINT, T::JLONG, T::JBOOLEAN, T::JMETHODID, T::JFIELDID].contains(&self.base_type)
    }
}

/// A function that this JVM adds to JVMTI.
#[derive(Clone, Debug)]
pub struct ExtensionFunctionInfo {
    id: String,
    description: String,
    params: Vec<ExtensionParam>,
    errors: Vec<ErrorCode>,
    raw: Option<sys::jvmtiExtensionFunction>,
}

impl ExtensionFunctionInfo {
    /// A name such as `com.sun.hotspot.functions.IsClassUnloadingEnabled`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The JVM's short description.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The parameters.
    pub fn params(&self) -> &[ExtensionParam] {
        &self.params
    }

    /// Its errors, besides those that any function can give.
    pub fn errors(&self) -> &[ErrorCode] {
        &self.errors
    }

    /// The function itself, for one that has no safe wrapper.
    pub fn as_raw(&self) -> Option<sys::jvmtiExtensionFunction> {
        self.raw
    }
}

/// An event that this JVM adds to JVMTI.
#[derive(Clone, Debug)]
pub struct ExtensionEventInfo {
    id: String,
    description: String,
    params: Vec<ExtensionParam>,
    index: i32,
}

impl ExtensionEventInfo {
    /// A name such as `com.sun.hotspot.events.ClassUnload`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The JVM's short description.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The parameters of its callback.
    pub fn params(&self) -> &[ExtensionParam] {
        &self.params
    }

    /// Its number in this JVM.
    pub fn index(&self) -> i32 {
        self.index
    }
}

impl Jvmti {
    /// The functions that this JVM adds.
    pub fn extension_functions(&self) -> Result<Vec<ExtensionFunctionInfo>> {
        // SAFETY: the array and every string and array in it are ours to free, and each is taken once.
        unsafe {
            let take = |info: &sys::jvmtiExtensionFunctionInfo| ExtensionFunctionInfo {
                id: self.take_text(info.id),
                description: self.take_text(info.short_description),
                params: self.take_params(info.params, info.param_count),
                errors: Array::new(self, info.errors, info.error_count)
                    .iter()
                    .copied()
                    .map(ErrorCode::from_raw)
                    .collect(),
                raw: info.func,
            };
            Ok(get_array!(self, GetExtensionFunctions)?.iter().map(take).collect())
        }
    }

    /// The events that this JVM adds.
    pub fn extension_events(&self) -> Result<Vec<ExtensionEventInfo>> {
        // SAFETY: the array and every string and array in it are ours to free, and each is taken once.
        unsafe {
            let take = |info: &sys::jvmtiExtensionEventInfo| ExtensionEventInfo {
                id: self.take_text(info.id),
                description: self.take_text(info.short_description),
                params: self.take_params(info.params, info.param_count),
                index: info.extension_event_index,
            };
            Ok(get_array!(self, GetExtensionEvents)?.iter().map(take).collect())
        }
    }

    /// # Safety
    /// As for [`Text::new`].
    unsafe fn take_text(&self, text: *mut c_char) -> String {
        // SAFETY: the caller vouches for `text`.
        unsafe { Text::new(self, text) }.to_string()
    }

    /// # Safety
    /// As for [`Array::new`], and as for [`Text::new`] for each name.
    unsafe fn take_params(&self, params: *mut sys::jvmtiParamInfo, count: sys::jint) -> Vec<ExtensionParam> {
        // SAFETY: the caller vouches for the array and the names.
        unsafe {
            let take = |param: &sys::jvmtiParamInfo| ExtensionParam {
                name: self.take_text(param.name),
                kind: ParamKind(param.kind),
                base_type: ParamType(param.base_type),
                is_nullable: param.null_ok,
            };
            Array::new(self, params, count).iter().map(take).collect()
        }
    }
}
