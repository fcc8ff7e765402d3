//! Which VM an environment belongs to.

use super::Jvmti;

/// The property that tells VMs apart. Each has it before any agent is loaded.
pub(crate) const VM_NAME: &str = "java.vm.name";
const HOST: &str = "jvmti-agent host";

/// A family of VMs. What JVMTI leaves open, they do differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VmKind {
    /// The VM of OpenJDK and of the JDKs that are built from it.
    HotSpot,
    /// Eclipse OpenJ9, and IBM's J9.
    OpenJ9,
    /// The Android runtime.
    Art,
    /// A VM behind `jvmti_agent::host::Host`, such as `TestVm`.
    Host,
    /// Any other.
    Other,
}

impl VmKind {
    /// Vendors change the start of HotSpot's name, and its end is the variant of the build.
    pub(crate) fn from_name(name: &str) -> Self {
        match name {
            HOST => Self::Host,
            "Dalvik" => Self::Art,
            _ if name.contains("J9") => Self::OpenJ9,
            _ => match name.strip_suffix(" VM").and_then(|name| name.rsplit(' ').next()) {
                Some("Server" | "Client" | "Minimal" | "Zero") => Self::HotSpot,
                _ => Self::Other,
            },
        }
    }

    /// Whether it does all of this, as HotSpot does and the contract of a host's `Vm` demands:
    ///
    /// - A stale method id is refused, and never used for another method.
    /// - Generated code stays mapped, and `compile_info` is null or a list of HotSpot's records.
    /// - An environment is not freed under a running callback.
    #[inline]
    pub(crate) fn is_like_hotspot(self) -> bool {
        matches!(self, Self::HotSpot | Self::Host)
    }
}

/// A value of [`VM_NAME`] that agents take for this kind.
#[cfg(any(test, feature = "host"))]
pub(crate) fn vm_name(kind: VmKind) -> &'static str {
    match kind {
        VmKind::HotSpot => "OpenJDK Server VM",
        VmKind::OpenJ9 => "Eclipse OpenJ9 VM",
        VmKind::Art => "Dalvik",
        VmKind::Host => HOST,
        VmKind::Other => "unknown",
    }
}

impl Jvmti {
    /// Which VM this is. That was decided at load, from the property `java.vm.name`.
    #[inline]
    pub fn vm_kind(&self) -> VmKind {
        self.0.vm_kind
    }
}

#[cfg(test)]
mod tests {
    use super::VmKind::*;
    use super::*;

    #[test]
    fn a_name_gives_its_kind() {
        for (name, kind) in [
            ("OpenJDK 64-Bit Server VM", HotSpot),
            ("Java HotSpot(TM) Client VM", HotSpot),
            ("OpenJDK 64-Bit Zero VM", HotSpot),
            ("IBM J9 VM", OpenJ9),
            ("Substrate VM", Other),
            ("", Other),
        ] {
            assert_eq!(VmKind::from_name(name), kind, "{name}");
        }
        for kind in [HotSpot, OpenJ9, Art, Host, Other] {
            assert_eq!(VmKind::from_name(vm_name(kind)), kind);
        }
    }
}
