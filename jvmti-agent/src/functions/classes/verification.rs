//! Which bytecode the JVM verifies. It runs the rest on trust, so safe code may not supply that, nor what
//! passes verification and still crashes it.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::OnceLock;

use jni::objects::JClass;
use jvmti_classfile::{Bootstraps, class_name, outline, superclass_name};

use crate::env::Jvmti;
use crate::{Error, ErrorCode, Result, VmKind};

/// HotSpot skips these by name, whatever their loader.
const NEVER_VERIFIED: [&[u8]; 4] =
    [b"java/lang/Object", b"java/lang/Class", b"java/lang/String", b"java/lang/Throwable"];
/// Up to JDK 23, HotSpot skips each class that descends from `MagicAccessorImpl`, which is in one of these.
const REFLECTION_PACKAGES: [&[u8]; 2] = [b"sun/reflect", b"jdk/internal/reflect"];

/// Why safe code may not supply some bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unverified {
    BootstrapClass,
    BootstrapSearch,
    Accessor,
    Renamed,
    SwitchedOff,
    Unknown,
    Hazard(&'static str),
}

impl Unverified {
    /// `twin` is the function that does it all the same.
    pub(crate) fn refusal(self, what: impl Display, twin: &str) -> Error {
        let cause = match self {
            Self::BootstrapClass => "the JVM takes the bootstrap loader's classes on trust",
            Self::BootstrapSearch => "the JVM verifies the bootstrap loader's classes only with -Xverify:all",
            Self::Accessor => "the JVM does not verify a class that extends one of reflection's own",
            Self::Renamed => {
                "it may be an anonymous class, which JDK 8 would mistake for the class of its new name"
            }
            Self::SwitchedOff => {
                "bytecode verification is off (-noverify, -Xverify:none or -XX:-BytecodeVerificationRemote)"
            }
            Self::Unknown => "this JVM does not show whether it verifies bytecode",
            Self::Hazard(cause) => cause,
        };
        let message = format!("{what}: {cause}; if you can vouch for the code, use the unsafe `{twin}`");
        Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message)
    }
}

/// Which loaders' classes a JVM verifies.
struct Policy {
    bootstrap: bool,
    others: bool,
}

impl Jvmti {
    /// `None` for a VM on a `Host`, such as a `TestVm`, which decides itself what it runs.
    fn policy(&self) -> Result<Option<Policy>, Unverified> {
        // SAFETY: both flags are booleans that only the command line sets.
        let flags = unsafe {
            self.boolean_flag(c"BytecodeVerificationLocal")
                .zip(self.boolean_flag(c"BytecodeVerificationRemote"))
        };
        if let Some((bootstrap, others)) = flags {
            return Ok(Some(Policy { bootstrap, others }));
        }
        match self.vm_kind() {
            VmKind::Host => Ok(None),
            VmKind::HotSpot => Err(Unverified::Unknown),
            // Another JVM is taken to have the usual default.
            _ => Ok(Some(Policy { bootstrap: false, others: true })),
        }
    }

    /// Whether the JVM verifies what the bootstrap loader, or else any other, finds on its search path.
    pub(crate) fn check_search(&self, is_bootstrap: bool) -> Result<(), Unverified> {
        match self.policy()? {
            Some(Policy { bootstrap: false, .. }) if is_bootstrap => Err(Unverified::BootstrapSearch),
            Some(Policy { others: false, .. }) if !is_bootstrap => Err(Unverified::SwitchedOff),
            _ => Ok(()),
        }
    }

    /// Whether the JVM verifies `bytes` as a class of the bootstrap loader, or else of another.
    pub(crate) fn check_class_file(&self, is_bootstrap: bool, bytes: &[u8]) -> Result<(), Unverified> {
        let Some(policy) = self.policy()? else { return Ok(()) };
        // Even under `-Xverify:all`, HotSpot relies on the fields and the behavior of these classes.
        if is_bootstrap || class_name(bytes).is_ok_and(|name| NEVER_VERIFIED.contains(&name)) {
            Err(Unverified::BootstrapClass)
        } else if !policy.others {
            Err(Unverified::SwitchedOff)
        } else if superclass_name(bytes).is_some_and(is_of_reflection) {
            Err(Unverified::Accessor)
        } else {
            Ok(())
        }
    }

    /// As `check_class_file`, for a loaded class, whose ancestors can all be seen.
    pub(crate) fn check_new_version(
        &self,
        class: &JClass<'_>,
        bytes: &[u8],
    ) -> Result<Result<(), Unverified>> {
        let is_bootstrap = self.with_class_loader(class, |loader| loader.is_none())?;
        if let Err(cause) = self.check_class_file(is_bootstrap, bytes) {
            return Ok(Err(cause));
        }
        let mut ancestor = self.parent_class(class)?;
        while let Some(class) = &ancestor {
            // SAFETY: it is a class.
            let class = unsafe { class.view() };
            if is_of_reflection(self.class_signature(class)?.as_bytes()) {
                return Ok(Err(Unverified::Accessor));
            }
            ancestor = self.parent_class(class)?;
        }
        Ok(self.hazard(Some(class), bytes, Bootstraps::Supplied)?.map(Unverified::Hazard).map_or(Ok(()), Err))
    }

    /// Why HotSpot could crash on `bytes`, as the next version of `class` or else as a new class.
    pub(crate) fn hazard(
        &self,
        class: Option<&JClass<'_>>,
        bytes: &[u8],
        bootstraps: Bootstraps,
    ) -> Result<Option<&'static str>> {
        static KEEPS_INVISIBLE: std::sync::OnceLock<bool> = std::sync::OnceLock::new();

        if self.vm_kind() != VmKind::HotSpot {
            return Ok(None);
        }
        // SAFETY: the flag is a boolean that only the command line sets.
        let find = || unsafe { self.boolean_flag(c"PreserveAllAnnotations") } == Some(true);
        let keeps_invisible = *KEEPS_INVISIBLE.get_or_init(find);
        let jvm = jvmti_classfile::HotSpotState {
            has_room: &|bytes| self.can_metaspace_take(bytes),
            keeps_invisible,
        };
        let Some(class) = self.replaced(class, bytes)? else {
            return Ok(jvmti_classfile::hazard(bytes, None, bootstraps, jvm));
        };
        if self.removes_method(class, bytes)? {
            return Ok(Some("it leaves out a method, which the JVM would free under a call to it"));
        }
        let pool = self.constant_pool(class)?.map(crate::ConstantPool::with_count);
        Ok(jvmti_classfile::hazard(bytes, pool.as_deref(), bootstraps, jvm))
    }

    /// What HotSpot must get in place of `bytes`, as the next version of `class`.
    pub(crate) fn mended(&self, class: Option<&JClass<'_>>, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let is_merged = self.vm_kind() == VmKind::HotSpot && self.replaced(class, bytes)?.is_some();
        Ok(is_merged.then(|| jvmti_classfile::hide_component_types(bytes)).flatten())
    }

    /// Old HotSpot also names the class in the hook of another that it loads meanwhile.
    fn replaced<'c, 'l>(
        &self,
        class: Option<&'c JClass<'l>>,
        bytes: &[u8],
    ) -> Result<Option<&'c JClass<'l>>> {
        let Some((class, name)) = class.and_then(|class| Some((class, class_name(bytes).ok()?))) else {
            return Ok(None);
        };
        Ok(self.is_named(class, name)?.then_some(class))
    }

    fn is_named(&self, class: &JClass<'_>, name: &[u8]) -> Result<bool> {
        let signature = self.raw_class_signature(class)?;
        Ok(without_wrapping(signature.to_bytes()) == without_wrapping(name))
    }

    /// Only as far as HotSpot would allow it: for a private method, and from JDK 13 on with a flag.
    fn removes_method(&self, class: &JClass<'_>, bytes: &[u8]) -> Result<bool> {
        static FLAG: OnceLock<Option<bool>> = OnceLock::new();

        // SAFETY: it is a boolean that only the command line sets.
        let flag = || unsafe { self.boolean_flag(c"AllowRedefinitionToAddDeleteMethods") };
        let is_allowed = self.version().jdk() < 13 || *FLAG.get_or_init(flag) == Some(true);
        // No method of an unlinked class has been looked up for a call.
        if !is_allowed || self.is_unlinked(class) {
            return Ok(false);
        }
        let Ok(outline) = outline(bytes) else { return Ok(false) };
        let kept: HashSet<_> =
            outline.methods.iter().map(|method| [method.name, method.descriptor]).collect();
        for method in self.class_methods(class)? {
            if self.method_modifiers(method)?.is_private() {
                let [name, descriptor] = self.method_name_and_descriptor(method)?;
                if !kept.contains(&[name.to_bytes(), descriptor.to_bytes()]) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Takes an internal name or a signature, as JDK 8 does where a class file names a class.
fn without_wrapping(class: &[u8]) -> &[u8] {
    class.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(class)
}

fn is_of_reflection(class: &[u8]) -> bool {
    let name = without_wrapping(class);
    name.iter().rposition(|&byte| byte == b'/').is_some_and(|end| REFLECTION_PACKAGES.contains(&&name[..end]))
}

#[cfg(test)]
mod tests {
    use super::is_of_reflection;

    #[test]
    fn only_the_two_packages_are_reflections() {
        for name in ["sun/reflect/MagicAccessorImpl", "Ljdk/internal/reflect/MethodAccessorImpl;"] {
            assert!(is_of_reflection(name.as_bytes()), "{name}");
        }
        for name in ["", "L;", "Object", "java/lang/reflect/Proxy", "sun/reflect/misc/A", "my/sun/reflect/A"]
        {
            assert!(!is_of_reflection(name.as_bytes()), "{name}");
        }
    }
}
