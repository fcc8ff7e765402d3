//! The names of a method.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::{fmt, ptr};

use jvmti_classfile::return_tag;

use crate::MethodId;

/// The names of a method. Cheap to clone, and still right after the class is unloaded.
///
/// Two are equal if their names are, whichever loaders the classes have.
/// It displays as `package.Class.method`. Characters that Rust cannot hold, such as a lone surrogate, are U+FFFD.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MethodName(pub(crate) Arc<Names>);

pub(crate) struct Names {
    /// The cache's key. It is null for names that were read from a class file.
    pub(crate) id: MethodId,
    class: Box<str>,
    name: Box<str>,
    descriptor: Box<str>,
    return_tag: u8,
}

impl PartialEq for Names {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.class, &self.descriptor) == (&other.name, &other.class, &other.descriptor)
    }
}

impl Eq for Names {}

impl Hash for Names {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, &self.class, &self.descriptor).hash(state);
    }
}

/// The names of a method that has no id yet.
pub(crate) fn unloaded_method_name(class: &str, name: &str, descriptor: &str) -> MethodName {
    MethodName::new(MethodId::new(ptr::null_mut()), class, name, descriptor)
}

impl MethodName {
    pub(crate) fn new(id: MethodId, class: &str, name: &str, descriptor: &str) -> Self {
        let return_tag = return_tag(descriptor.as_bytes());
        Self(Arc::new(Names {
            id,
            class: class.into(),
            name: name.into(),
            descriptor: descriptor.into(),
            return_tag,
        }))
    }

    #[inline]
    pub(crate) fn id(&self) -> MethodId {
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
