//! Holding an object, and naming its class. Every function's checks and errors need these.

use std::ptr;

use jni::objects::{JClass, JObject};
use jvmti_classfile::java_name;

use super::Jvmti;
use super::memory::{Temporary, Text};
use crate::{Error, ErrorCode, Result};

impl Jvmti {
    /// A strong reference, which is null for a weak one that was cleared.
    pub(crate) fn hold(&self, object: &JObject<'_>) -> Result<Temporary<'_>> {
        // SAFETY: the reference is valid, and the result is null or a new local reference.
        self.with_quiet_jni(|jni| unsafe {
            Temporary::new(self, raw_jni!(jni, NewLocalRef, object.as_raw()))
        })
    }

    /// For JNI, which unlike JVMTI crashes on a weak reference that was cleared.
    pub(crate) fn hold_non_null(&self, object: &JObject<'_>) -> Result<Temporary<'_>> {
        self.hold_or(object, ErrorCode::INVALID_OBJECT, "the object is null, or was garbage collected")
    }

    /// As [`hold`](Self::hold), with this error in place of null.
    pub(crate) fn hold_or(
        &self,
        object: &JObject<'_>,
        code: ErrorCode,
        message: &str,
    ) -> Result<Temporary<'_>> {
        let held = self.hold(object)?;
        if held.as_raw().is_null() {
            return Err(Error::with_code(code, message));
        }
        Ok(held)
    }

    /// The name as `Class.getTypeName` gives it: `java.util.Map$Entry`, `int[]`, or `Main$$Lambda/0x1234`.
    ///
    /// Before JDK 15, the number after a lambda's slash may differ from Java's, and an array of lambdas has none.
    pub fn class_name(&self, class: &JClass<'_>) -> Result<String> {
        Ok(java_name(&self.raw_class_signature(class)?.to_str()))
    }

    /// The type descriptor: `Ljava/util/Map$Entry;`, `[I` or `I`.
    pub fn class_signature(&self, class: &JClass<'_>) -> Result<String> {
        Ok(self.raw_class_signature(class)?.to_string())
    }

    pub(crate) fn raw_class_signature(&self, class: &JClass<'_>) -> Result<Text<'_>> {
        let mut signature = ptr::null_mut();
        // SAFETY: the reference is valid, the generic signature may be left out, and the result is ours to free.
        unsafe {
            call!(self, GetClassSignature, class.as_raw(), &raw mut signature, ptr::null_mut())?;
            Ok(Text::new(self, signature))
        }
    }

    /// The [name](Self::class_name) of the object's class. No Java runs.
    pub fn object_class_name(&self, object: &JObject<'_>) -> Result<String> {
        let class = self.class_of(object)?;
        // SAFETY: it is a class.
        self.class_name(unsafe { class.view() })
    }

    pub(crate) fn is_same_object(&self, one: &JObject<'_>, other: &JObject<'_>) -> Result<bool> {
        // SAFETY: both references are null or valid.
        self.with_quiet_jni(|jni| unsafe { raw_jni!(jni, IsSameObject, one.as_raw(), other.as_raw()) })
    }

    pub(crate) fn class_of(&self, object: &JObject<'_>) -> Result<Temporary<'_>> {
        if object.is_null() {
            return Err(Error::with_code(ErrorCode::INVALID_OBJECT, "null has no class"));
        }
        let object = self.hold_non_null(object)?;
        // SAFETY: the object is valid and not null, and the result is a new local reference.
        self.with_quiet_jni(|jni| unsafe {
            Temporary::new(self, raw_jni!(jni, GetObjectClass, object.as_raw()))
        })
    }
}
