//! Methods.

use std::sync::Arc;
use std::{fmt, ptr};

use super::Jvmti;
use super::memory::{Temporary, Text, get_array};
use crate::error::none_on;
use crate::names::return_tag;
use crate::{Capabilities, ErrorCode, MethodId, Result};

/// The names of a method. Cheap to clone, and still right after the class is unloaded.
///
/// It displays as `package.Class.method`. Characters that Rust cannot hold, such as a lone surrogate, are U+FFFD.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MethodName(pub(super) Arc<Names>);

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Names {
    pub(super) id: MethodId,
    class: Box<str>,
    name: Box<str>,
    descriptor: Box<str>,
    return_tag: u8,
}

impl MethodName {
    pub(super) fn new(id: MethodId, class: &str, name: &str, descriptor: &str) -> Self {
        let return_tag = return_tag(descriptor.as_bytes());
        Self(Arc::new(Names {
            id,
            class: class.into(),
            name: name.into(),
            descriptor: descriptor.into(),
            return_tag,
        }))
    }

    /// The method's id.
    #[inline]
    pub fn id(&self) -> MethodId {
        self.0.id
    }

    /// The declaring class, as in `java.util.ArrayList`.
    #[inline]
    pub fn class(&self) -> &str {
        &self.0.class
    }

    /// The method's own name, as in `add` or `<init>`.
    #[inline]
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The parameter and return types, as in `(Ljava/lang/Object;)Z`.
    #[inline]
    pub fn descriptor(&self) -> &str {
        &self.0.descriptor
    }

    pub(crate) fn return_tag(&self) -> u8 {
        self.0.return_tag
    }
}

impl fmt::Display for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.class(), self.name())
    }
}

impl fmt::Debug for MethodName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        format!("{self}{}", self.descriptor()).fmt(f)
    }
}

impl Jvmti {
    /// The method's names.
    ///
    /// They are cached: after the first call there is no JVMTI call, lock or allocation. The cache holds up to
    /// 65,536 methods and no Java object, so a method whose class is gone is named until newer ones displace it.
    #[inline]
    pub fn method_name(&self, method: MethodId) -> Result<MethodName> {
        match self.0.methods.get(method) {
            Some(name) => Ok(name),
            None => self.resolve_method_name(method),
        }
    }

    #[cold]
    fn resolve_method_name(&self, method: MethodId) -> Result<MethodName> {
        // The reference keeps the class loaded for the other calls.
        let class = self.declaring_class(method)?;
        // SAFETY: it is a class.
        let class_name = self.class_name(unsafe { class.view() })?;
        let [name, descriptor] = self.method_name_and_descriptor(method)?;
        let name = MethodName::new(method, &class_name, &name.to_str(), &descriptor.to_str());
        self.0.methods.insert(&name);
        Ok(name)
    }

    pub(super) fn declaring_class(&self, method: MethodId) -> Result<Temporary<'_>> {
        // SAFETY: the JVM refuses a stale id, and the result is a new local reference.
        unsafe {
            get!(self, GetMethodDeclaringClass, method.as_raw()).map(|class| Temporary::new(self, class))
        }
    }

    pub(crate) fn method_name_and_descriptor(&self, method: MethodId) -> Result<[Text<'_>; 2]> {
        let (mut name, mut descriptor) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the JVM refuses a stale id, the generic signature may be left out, and both results are ours.
        unsafe {
            call!(self, GetMethodName, method.as_raw(), &raw mut name, &raw mut descriptor, ptr::null_mut())?;
            Ok([Text::new(self, name), Text::new(self, descriptor)])
        }
    }

    /// The source line of a bytecode index, if the class file records it.
    ///
    /// Lines are not cached, because redefining a class changes them and keeps the ids.
    pub fn line_number(&self, method: MethodId, location: i64) -> Result<Option<u32>> {
        if location < 0 {
            return Ok(None);
        }
        // SAFETY: the JVM refuses a stale id.
        let table = || unsafe { get_array!(self, GetLineNumberTable, method.as_raw()) };
        let table = none_on(
            ErrorCode::NATIVE_METHOD,
            self.with_free_capability(Capabilities::GET_LINE_NUMBERS, table),
        );
        let Some(table) = none_on(ErrorCode::ABSENT_INFORMATION, table)?.flatten() else { return Ok(None) };
        let entry = table
            .iter()
            .filter(|entry| entry.start_location <= location)
            .max_by_key(|entry| entry.start_location);
        Ok(entry.and_then(|entry| entry.line_number.try_into().ok()))
    }

    /// The method's bytecode. Constant pool indices in it may differ from those of the class file.
    pub fn bytecodes(&self, method: MethodId) -> Result<Vec<u8>> {
        // SAFETY: the JVM refuses a stale id.
        let code = || unsafe { get_array!(self, GetBytecodes, method.as_raw()) };
        Ok(self.with_free_capability(Capabilities::GET_BYTECODES, code)?.to_vec())
    }
}
