//! How a command tells the temporary folders of other commands from all else.

use std::time::Duration;

const PREFIX: &str = "jvmti-";
/// A folder is locked while its command runs. One that has been neither locked nor changed for this long is abandoned.
pub(super) const ABANDONED_AFTER: Duration = Duration::from_secs(60);

pub(super) fn new() -> String {
    format!("{PREFIX}{:016x}", fastrand::u64(..))
}

pub(super) fn is_one(name: &str) -> bool {
    name.strip_prefix(PREFIX)
        .is_some_and(|id| id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
