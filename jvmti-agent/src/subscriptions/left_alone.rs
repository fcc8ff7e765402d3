//! What a subscription selects and does not watch.
#![forbid(unsafe_code)]

use std::fmt;

use jvmti_classfile::{java_name, split_descriptor};

use crate::MethodName;

/// A selected method that is not watched, or a class with such methods. It displays as its name and the reason.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LeftAlone {
    pub(crate) class: String,
    pub(crate) method: Option<MethodName>,
    pub(crate) reason: String,
}

impl LeftAlone {
    /// The class, as in `java.util.Map$Entry`.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The method, or `None` if the whole class is left alone.
    pub fn method(&self) -> Option<&MethodName> {
        self.method.as_ref()
    }

    /// Why, for a person to read.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl fmt::Display for LeftAlone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(method) = &self.method else { return write!(f, "{}: {}", self.class, self.reason) };
        let parameters: Vec<_> = split_descriptor(method.descriptor()).0.into_iter().map(java_name).collect();
        write!(f, "{method}({}): {}", parameters.join(", "), self.reason)
    }
}
