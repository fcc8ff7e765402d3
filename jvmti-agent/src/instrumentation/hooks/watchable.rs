//! The classes whose methods can be selected.

use std::sync::Arc;

use super::selection::Selection;

pub(crate) const BINDER_PREFIX: &str = "JvmtiProbe$";

pub(crate) const CLASS_PREFIX: &str = "java.lang.JvmtiProbe$";

/// These run while a virtual thread changes carrier, when the current thread is neither; or they are the stubs.
const NEVER_WOVEN: [&str; 4] = ["java.lang.VirtualThread", "jdk.internal.vm.", CLASS_PREFIX, BINDER_PREFIX];

/// Whether any method of `class` could be selected. A hidden class, which has a slash, never reaches the hook.
pub(crate) fn concerns<'a>(mut selections: impl Iterator<Item = &'a Arc<Selection>>, class: &str) -> bool {
    is_watchable(class) && selections.any(|selection| selection.methods.may_match_in(class))
}

/// Both levels leave out the same classes.
pub(crate) fn is_watchable(class: &str) -> bool {
    !class.contains(['/', '[']) && !NEVER_WOVEN.iter().any(|prefix| class.starts_with(prefix))
}
