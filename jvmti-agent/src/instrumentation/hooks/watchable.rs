//! The classes whose methods can be selected.

pub(crate) use crate::functions::frames::stacks::PROBE_CLASS_PREFIX as CLASS_PREFIX;

pub(crate) const BINDER_PREFIX: &str = "JvmtiProbe$";

/// These run while a virtual thread changes carrier, when the current thread is neither; or they are the stubs.
const NEVER_WOVEN: [&str; 4] = ["java.lang.VirtualThread", "jdk.internal.vm.", CLASS_PREFIX, BINDER_PREFIX];

/// Both levels leave out the same classes. A hidden one, which has a slash, never reaches the load hook.
pub(crate) fn is_watchable(class: &str) -> bool {
    !class.contains(['/', '[']) && !NEVER_WOVEN.iter().any(|prefix| class.starts_with(prefix))
}
