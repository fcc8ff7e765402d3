//! Which update of its JDK a HotSpot is, for the faults that updates have fixed.

use super::Jvmti;
use super::vm_structs::text;

/// The feature release and the update, such as 17 and 15, or 8 and 472.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Release(pub(crate) u16, pub(crate) u32);

impl Release {
    /// From [`Jvmti::hotspot_version`].
    pub(crate) fn new(jdk: u16, version: &str) -> Self {
        let numbers = version.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
        let update = numbers.split('.').nth(if jdk <= 8 { 1 } else { 2 });
        Self(jdk, update.and_then(|update| update.parse().ok()).unwrap_or(0))
    }
}

impl Jvmti {
    /// It is `25.472-b08` in JDK 8 and `17.0.15+6` later.
    pub(crate) fn hotspot_version(&self) -> Option<&'static str> {
        let field = self.vm_field(&[c"Abstract_VM_Version"], c"_s_vm_release")?;
        // SAFETY: the static field is a pointer to a constant string.
        unsafe { text(field.address.as_ref().map(|_| field.address)?, 0) }?.to_str().ok()
    }
}
