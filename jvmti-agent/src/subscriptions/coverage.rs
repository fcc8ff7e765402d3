//! Which methods a subscription watches, and which it selects and has to leave alone.
#![forbid(unsafe_code)]

use std::fmt;

use jvmti_classfile::{java_name, split_descriptor};

use super::Subscription;
use crate::{MethodName, Result};

/// What instrumentation knows of one subscription's handlers.
pub(crate) trait Coverage: Send + Sync {
    fn selected_methods(&self) -> Result<Vec<MethodName>>;
    fn left_alone(&self) -> Vec<LeftAlone>;
}

impl Subscription {
    /// The methods of loaded classes that its handlers watch now, sorted by name. Namesakes under several loaders
    /// come once. A class that is loaded later adds to them, and a subscription has none until it has begun.
    ///
    /// It is an error in an event without JNI, and in a `TestVm`.
    pub fn selected_methods(&self) -> Result<Vec<MethodName>> {
        let mut all =
            self.ticket.coverage.get().map_or(Ok(Vec::new()), |coverage| coverage.selected_methods())?;
        all.sort_unstable_by(|one, other| key(one).cmp(&key(other)));
        all.dedup();
        Ok(all)
    }

    /// The methods and classes that its patterns select and that cannot be watched, sorted by name. It keeps the
    /// first 10,000 for each handler.
    pub fn left_alone(&self) -> Vec<LeftAlone> {
        let mut all = self.ticket.coverage.get().map(|coverage| coverage.left_alone()).unwrap_or_default();
        all.sort_by_cached_key(LeftAlone::to_string);
        all.dedup();
        all
    }
}

fn key(method: &MethodName) -> [&str; 3] {
    [method.class(), method.name(), method.descriptor()]
}

/// A selected method that is not watched, or a class with such methods. It displays as its name and the reason.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LeftAlone {
    pub(crate) class: String,
    pub(crate) method: Option<MethodName>,
    pub(crate) reason: String,
}

impl fmt::Display for LeftAlone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(method) = &self.method else { return write!(f, "{}: {}", self.class, self.reason) };
        let parameters: Vec<_> = split_descriptor(method.descriptor()).0.into_iter().map(java_name).collect();
        write!(f, "{method}({}): {}", parameters.join(", "), self.reason)
    }
}
