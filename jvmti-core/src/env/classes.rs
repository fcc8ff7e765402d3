//! Classes.

use std::ptr;

use jni::Env;
use jni::objects::{JClass, JObject};

use super::Jvmti;
use super::memory::{Locals, Temporary, Text, get_array};
use crate::error::none_on;
use crate::names::java_name;
use crate::{Capabilities, Error, ErrorCode, MethodId, Result, sys};

/// How far a class has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ClassStatus(sys::jint);

impl ClassStatus {
    /// Whether its methods and fields can be asked for.
    pub fn is_prepared(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_PREPARED != 0
    }

    /// Whether it is an array class, which has no other status.
    pub fn is_array(self) -> bool {
        self.0 & sys::JVMTI_CLASS_STATUS_ARRAY != 0
    }
}

impl Jvmti {
    /// Every loaded class, array classes included and primitive ones not.
    pub fn loaded_classes<'l>(&self, env: &mut Env<'l>) -> Result<Vec<JClass<'l>>> {
        let locals = Locals::new(env);
        // SAFETY: the result is an array of new local references to classes.
        unsafe { Ok(locals.all::<JClass<'_>>(&get_array!(self, GetLoadedClasses)?)) }
    }

    /// How far a class has come.
    pub fn class_status(&self, class: &JClass<'_>) -> Result<ClassStatus> {
        // SAFETY: the reference is valid.
        unsafe { get!(self, GetClassStatus, class.as_raw()) }.map(ClassStatus)
    }

    /// The name as `Class.getTypeName` gives it: `java.util.Map$Entry`, `int[]`, or `Main$$Lambda/0x1234`.
    ///
    /// Before JDK 15, the number after a lambda's slash may differ from Java's, and an array of lambdas has none.
    pub fn class_name(&self, class: &JClass<'_>) -> Result<String> {
        let mut signature = ptr::null_mut();
        // SAFETY: the reference is valid, the generic signature may be left out, and the result is ours to free.
        let signature = unsafe {
            call!(self, GetClassSignature, class.as_raw(), &raw mut signature, ptr::null_mut())?;
            Text::new(self, signature)
        };
        Ok(java_name(&signature.to_str()))
    }

    /// The [name](Self::class_name) of the object's class. No Java runs.
    pub fn object_class_name(&self, object: &JObject<'_>) -> Result<String> {
        let class = self.class_of(object)?;
        // SAFETY: it is a class.
        self.class_name(unsafe { class.view() })
    }

    pub(super) fn class_of(&self, object: &JObject<'_>) -> Result<Temporary<'_>> {
        if object.is_null() {
            return Err(Error::with_code(ErrorCode::INVALID_OBJECT, "null has no class"));
        }
        // SAFETY: the object is valid and not null, and the result is a new local reference.
        self.with_quiet_jni(|jni| unsafe {
            Temporary::new(self, raw_jni!(jni, GetObjectClass, object.as_raw()))
        })
    }

    /// The name of the source file, if the class file records it.
    pub fn source_file_name(&self, class: &JClass<'_>) -> Result<Option<String>> {
        // SAFETY: the reference is valid, and the result is ours to free.
        let name = || unsafe {
            get!(self, GetSourceFileName, class.as_raw()).map(|name| Text::new(self, name).to_string())
        };
        none_on(
            ErrorCode::ABSENT_INFORMATION,
            self.with_free_capability(Capabilities::GET_SOURCE_FILE_NAME, name),
        )
    }

    /// The methods that a prepared class declares, constructors and the static initializer among them.
    pub fn class_methods(&self, class: &JClass<'_>) -> Result<Vec<MethodId>> {
        // SAFETY: the reference is valid.
        let methods = unsafe { get_array!(self, GetClassMethods, class.as_raw()) }?;
        Ok(methods.iter().map(|&method| MethodId::new(method)).collect())
    }
}
